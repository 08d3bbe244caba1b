"""The papers' notation: one move a line, the speaker first. The protocol names the other arguments."""

import re
from collections.abc import Iterable, Iterator

from dialogue.core.errors import BadValue
from dialogue.core.names import field_key, listed
from dialogue.core.notation import (
    Argument,
    excerpt,
    json_parameters,
    positional,
    scalar,
    spells_scalar,
    split_arguments,
    write_json,
    write_move,
)
from dialogue.core.protocol import Locution
from dialogue.formats.format import Format, Source, Target
from dialogue.formats.records import Batch, Record
from dialogue.formats.text import Chunk, by_line

START = re.compile(r"\s*(?:\d+[.):]\s*)?([^\W\d][\w -]*+)\(")
_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+"|“[^”]*+”|(\))[\s.;,]*+#')
_WORD = re.compile(r"[^\W\d][\w -]*")


def _recognises(source: Source) -> bool:
    return any(map(START.match, source.head))


def _read(chunks: Iterable[Chunk], source: Source) -> Iterator[Batch]:
    is_quoted: dict[str, bool] = {}  # for each number that came without a known locution

    def record(line: str) -> Record | None:
        if not is_code(line):
            return None
        name, arguments = parse(line)
        locution = source.words.locution(name)
        if locution is None and all(each.name for each in arguments[1:]):
            _require_one_reading(arguments, is_quoted)
        return source.naming(name, arguments) if source.naming else named(name, arguments, locution)

    return (by_line(chunk, record, source.skip) for chunk in chunks)


def _require_one_reading(arguments: list[Argument], is_quoted: dict[str, bool]) -> None:
    """Only the protocol knows whether `1` and `"1"` are the same value."""
    for each in (each for each in arguments if spells_scalar(each.value)):
        if is_quoted.setdefault(each.value, each.quoted) != each.quoted:
            raise BadValue(
                f"has {each.value}, which the file writes both bare and in quotes; name the protocol"
            )


def is_code(line: str) -> bool:
    return bool(line := line.strip()) and not line.startswith("#")


def parse(line: str) -> tuple[str, list[Argument]]:
    if "#" in line:
        line = next((line[: found.end(1)] for found in _COMMENT.finditer(line) if found[1]), line)
    line = line.rstrip().rstrip(".;,").rstrip()
    if not (start := START.match(line)):
        raise BadValue("is not a move such as assert(a, p); start a comment or a title with #")
    if not line.endswith(")"):
        raise BadValue("does not end with the ) of its move")
    return start[1].strip(), split_arguments(line[start.end() : -1])


def named(name: str, arguments: list[Argument], locution: Locution | None) -> Record:
    """An unknown locution's arguments are numbered, and the referee will refuse the move."""
    if not arguments or arguments[0].name or arguments[0].left is not None or not arguments[0].value:
        raise BadValue(f"must name the speaker first, as in {name}(a)")
    unnamed, around, by_name = [], [], []
    for each in arguments:
        if each.name is not None:
            by_name.append((each.name, each))
        elif each.left is None:
            unnamed.append(each)
        elif locution:
            around += _turnstile(each, locution)
    if locution:
        places = positional(locution, dict(around))
    else:
        places = [f"argument {n}" for n in range(1, len(unnamed))]
    if len(unnamed) - 1 > len(places):
        takes = listed(["a speaker", *places], "and")
        raise BadValue(
            f"has too many arguments: {name} takes {takes}; put text with a comma in double quotes"
        )
    fields = [
        ("speaker", unnamed[0]),
        ("locution", Argument(name)),
        *zip(places, unnamed[1:], strict=False),
        *around,
        *by_name,
    ]
    record: Record = {key: each.value for key, each in fields if each.value}
    if typed := {field_key(name) for name in json_parameters(locution)}:
        record |= {key: scalar(e.value) for key, e in fields if field_key(key) in typed and not e.quoted}
    if len(unnamed) < len(arguments):
        keys = [field_key(key) for key, each in fields if each.value]
        if len(set(keys)) < len(keys):
            raise BadValue(f"gives {excerpt(next(key for key in keys if keys.count(key) > 1))} twice")
    return record


def _turnstile(argument: Argument, locution: Locution) -> list[tuple[str, Argument]]:
    if not (form := locution.turnstile) or (argument.sign and not form.sign):
        raise BadValue(f"has a turnstile that {locution.name} does not take; put such text in double quotes")
    if not argument.left:
        raise BadValue("has nothing before its turnstile")
    sign = [(form.sign, Argument(argument.sign))] if form.sign and argument.sign else []
    return [(form.left, Argument(argument.left, quoted=argument.left_quoted)), (form.right, argument), *sign]


def _write(records: Iterable[Record], target: Target) -> Iterator[str]:
    return (_line(each, target.locution_of(each), target.tells_text_from_numbers) for each in records)


def _line(record: Record, locution: Locution | None, is_typed: bool) -> str:
    """A record `is_typed` if its source tells "1" from 1. Without the locution, any field may need that."""
    name = record["locution"]
    if not isinstance(name, str) or not _WORD.fullmatch(name := name.strip()):
        raise BadValue(f"the locution {excerpt(name)} is not a name, which the papers' notation needs")
    fields = {key: value for key, value in record.items() if value is not None}
    spell = (lambda _, value: write_json(value)) if is_typed and not locution else None
    return write_move(fields | {"locution": name}, locution, spell) + "\n"


PAPER = Format("paper", _recognises, _read, _write)
