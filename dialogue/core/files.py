"""Reads the files that are taken in all at once: specs, facts, minds, models and settings.

Transcripts may be of any length, so they are read as a stream and not here.
"""

import json
import re
from contextlib import suppress
from os import PathLike
from typing import IO, Any, TypeAlias

from dialogue.core.data import DECODER, RepeatedKey
from dialogue.core.errors import DialogueError
from dialogue.core.limits import DATA_SIZE

FilePath: TypeAlias = str | PathLike[str]


class FileTooLong(DialogueError):
    """The file has more bytes than its limit."""


class WrongEncoding(DialogueError):
    """The file is in none of the encodings that it may have."""


def read_whole(stream: IO[bytes], limit: int | None = None) -> bytes:
    """The limit is in bytes, and is `DATA_SIZE` unless given."""
    limit = limit or DATA_SIZE
    if len(data := stream.read(limit + 1)) > limit:
        raise FileTooLong(f"{stream.name}: this may have at most {limit:,} bytes")
    return data


def read_bytes(path: FilePath, limit: int | None = None, piped: bool = False) -> bytes:
    """If `piped`, the bytes come from standard input, and the path only names them in an error."""
    try:
        with open(0 if piped else path, "rb", closefd=not piped) as file:
            return read_whole(file, limit)
    except OSError as error:
        raise DialogueError(f"{path}: {error.strerror}") from None


def decode(path: FilePath, data: bytes, unicode: str | None = None, fallback: str | None = None) -> str:
    """The text, with each line break as a newline.

    Unless `unicode` names one of Unicode's encodings, the first bytes show which it is. `fallback` is the
    encoding of a file that is not in Unicode. Without one, such a file is refused.
    """
    for encoding in filter(None, [unicode or json.detect_encoding(data), fallback]):
        with suppress(UnicodeError):
            return re.sub(r"\r\n?", "\n", data.decode(encoding))
    raise WrongEncoding(f"{path}: this file's encoding is not {fallback or 'UTF-8'}; save it as UTF-8")


def read_json(path: FilePath, decoder: json.JSONDecoder = DECODER) -> Any:
    return parse_json(path, decode(path, read_bytes(path)), decoder)


def parse_json(path: FilePath, text: str, decoder: json.JSONDecoder = DECODER) -> Any:
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        raise DialogueError(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except RepeatedKey as error:
        raise DialogueError(f"{path}: this {error}") from None
    except DialogueError as error:  # the decoder's own objection
        raise DialogueError(f"{path}: {error}") from None
    except (ValueError, RecursionError):
        raise DialogueError(f"{path}: a value is too long, or nested too deeply") from None
    except MemoryError:
        raise DialogueError(f"{path}: this has more values than the memory holds") from None
