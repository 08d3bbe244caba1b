"""Bytes to text, in chunks of whole lines, as they arrive."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

from dialogue.core.errors import BadValue
from dialogue.core.limits import LINE_LENGTH
from dialogue.core.options import option
from dialogue.formats.records import Batch, ReadError, Record, Skip


class Chunk(NamedTuple):
    """Except in a JSON array, every line of the text ends with a newline."""

    lines: range
    text: str
    is_ended: bool = True  # otherwise the file has no line break there, and may be cut short


def by_line(chunk: Chunk, read: Callable[[str], Record | None], skip: Skip) -> Batch:
    """For a format with a record a line. `read` gives None for a line that has none, or raises BadValue."""
    records, numbers = [], []
    for number, line in enumerate(chunk.text.removesuffix("\n").split("\n"), chunk.lines.start):
        try:
            if (record := read(line)) is not None:
                records.append(record)
                numbers.append(number)
        except BadValue as error:
            skip(ReadError(number, f"this line {error}"))
    return Batch(records, numbers)


_BLOCK = 1 << 16
_ARRAY = re.compile(r"\s*\[\s*\{")
_CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
WESTERN = "Windows-1252"
_NOT_WESTERN = re.compile(rb"(?<![A-Za-z\xc0-\xff])[\xc0-\xff]{3,}(?![A-Za-z])")  # a word of accents alone
_UNDECODED = "\udcff"  # no decoder gives half of a surrogate pair
codecs.register_error("mark-undecoded", lambda error: (_UNDECODED, cast(UnicodeDecodeError, error).end))


class Text:
    """Reads up to the end of the line that holds byte number `size`, however the file grows meanwhile."""

    def __init__(
        self, stream: io.BufferedReader, encoding: str | None = None, size: int | None = None
    ) -> None:
        self.stream = stream
        self.encoding = encoding
        self.bytes_read = 0
        self._size = size

    def chunks(self, skip: Skip | None = None) -> Iterator[Chunk]:
        """A line that cannot be decoded goes to `skip`, and is left blank."""
        for chunk in self._chunks():
            text = chunk.text.replace("\n\ufeff", "\n").removeprefix("\ufeff")  # files may have been joined
            if _UNDECODED in text:
                lines = text.split("\n")
                for n in (n for n, line in enumerate(lines) if _UNDECODED in line):
                    error = self._undecoded(chunk.lines.start + n)
                    if not skip or _ARRAY.match(lines[n]) or not text.endswith("\n"):
                        raise error
                    skip(error)
                    lines[n] = ""
                text = "\n".join(lines)
            yield chunk._replace(text=text)

    def _chunks(self) -> Iterator[Chunk]:
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        line, size, in_pieces = 1, 0, False
        pending: list[str] = []
        try:
            for piece in self._decoded():
                piece = newlines.decode(piece)
                end = piece.rfind("\n") + 1
                # A JSON array is often one line as long as the file, so it goes on in pieces.
                if in_pieces or (line == 1 and not size and _ARRAY.match(piece)):
                    in_pieces, end = True, len(piece)
                elif size + (piece.find("\n") if end else len(piece)) > LINE_LENGTH:
                    raise ReadError(line, f"a line may have at most {LINE_LENGTH:,} characters")
                if end:
                    lines = range(line, line + piece.count("\n"))
                    yield Chunk(lines, "".join([*pending, piece[:end]]))
                    line, pending, size = lines.stop, [], 0
                pending.append(piece[end:])
                size += len(piece) - end
        except UnicodeError:
            raise self._undecoded(line) from None
        if size:
            yield Chunk(range(line, line + 1), "".join(pending) + "\n", is_ended=False)

    def _undecoded(self, line: int) -> ReadError:
        return ReadError(line, f"this is not {self.encoding} text; {_name_it()}")

    def _decoded(self) -> Iterator[str]:
        decoder = None
        while block := self._block():
            # ASCII reads the same in all the candidates, so the choice waits for a block that is not.
            if decoder is None and (self.encoding or not block.isascii() or b"\0" in block):
                block += b"" if block.endswith((b"\n", b"\0")) else self.stream.readline(_BLOCK)
                self.encoding = self.encoding or _detect(block)
                decoder = codecs.getincrementaldecoder(self.encoding)("mark-undecoded")
            text = decoder.decode(block) if decoder else block.decode("ascii")
            yield text if self.bytes_read else text.removeprefix("\ufeff")
            self.bytes_read += len(block)
        yield decoder.decode(b"", final=True) if decoder else ""

    def _block(self) -> bytes:
        if self._size is None or (left := self._size - self.bytes_read) > _BLOCK:
            return self.stream.read1(_BLOCK)
        block = self.stream.read(max(left, 0))
        if block and not block.endswith((b"\n", b"\r", b"\n\0")):  # its writer was in the middle of a line
            block += self.stream.readline(LINE_LENGTH)
            block += self.stream.read(1) if self.stream.peek(1).startswith(b"\0") else b""
        return block


def may_be_western(data: bytes) -> bool:
    """Any bytes can be decoded as Windows-1252, but Russian or Greek then has words of accents alone."""
    return not _NOT_WESTERN.search(data)


def _name_it() -> str:
    return f"name the file's encoding, as in {option('encoding', 'cp1251')}"


def _detect(block: bytes) -> str:
    import chardet

    if not (encoding := chardet.detect(block, include_encodings=_CANDIDATES)["encoding"]):
        raise ReadError(None, "this is not a text file; save a workbook as CSV, and unpack an archive first")
    if encoding == WESTERN and not may_be_western(block):
        raise ReadError(None, f"this is neither Unicode nor {WESTERN} text; {_name_it()}")
    return encoding
