"""Other people's logs: which rows are moves, and where their fields are."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from dialogue.core.data import DECODER, RepeatedKey
from dialogue.core.errors import DialogueError
from dialogue.core.names import field_key, fold
from dialogue.core.options import option
from dialogue.formats.records import ReadError, Record
from dialogue.transcripts import lookalikes

_DIALOGUE = re.compile(
    r"steps|messages|turns|moves|utterances|events|actions|history|traj(ectory)?|transcript|dialog(ue)?"
)


class Translation:
    """`fields` maps our name to a path, `locutions` their name to ours. Filters list values by path.

    `ignore` has fields to drop, as `FIELD` or `LOCUTION:FIELD`. `each` is the path of a list of moves.
    """

    def __init__(
        self,
        fields: Mapping[str, str] | None = None,
        locutions: Mapping[str, str] | None = None,
        where: Mapping[str, Sequence[str]] | None = None,
        skip: Mapping[str, Sequence[str]] | None = None,
        ignore: Iterable[str] = (),
        each: str | None = None,
    ) -> None:
        if not all(isinstance(given, Mapping | None) for given in (fields, locutions, where, skip)):
            raise DialogueError("a translation's fields, locutions and filters are mappings")
        self.each = each
        self.fields = dict(fields or {})
        self.locutions = {fold(theirs): ours for theirs, ours in (locutions or {}).items()}
        self.where = {path: _texts(values) for path, values in (where or {}).items()}
        self.skip = {path: _texts(values) for path, values in (skip or {}).items()}
        self.ignore = [
            (fold(locution), field_key(field))
            for locution, _, field in (
                name.rpartition(":") for name in ([ignore] if isinstance(ignore, str) else ignore)
            )
        ]
        if len({field_key(name) for name in self.fields}) < len(self.fields):
            raise DialogueError("a field can be mapped only once")
        self._replaced = {field_key(name) for name in self.fields}
        self._indexed: dict[tuple[str, str], set[int]] = {}  # by the paths to a list and on from its item
        for path in self.fields.values():
            for index in re.finditer(r"\.(\d{1,9})(?=\.|$)", path):
                around = path[: index.start()], path[index.end() + 1 :]
                self._indexed.setdefault(around, set()).add(int(index[1]))
        self._taken = {fold(path) for path in self.fields.values()}

    def __bool__(self) -> bool:
        return any((self.fields, self.locutions, self.where, self.skip, self.ignore, self.each))

    def source_of(self, field: str) -> str | None:
        return next((path for name, path in self.fields.items() if field_key(name) == field), None)

    def split(self, record: Record, line: int) -> list[Record]:
        """The items of the list at `each`, with the fields of the record around them; or else the record."""
        if not (items := self._items(record)):
            return [record]
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise ReadError(line, f"{self.each}, which {option('each')} names, is not a list of objects")
        around = {name: value for name, value in record.items() if fold(name) != fold(self.each or "")}
        untimed = {name: value for name, value in around.items() if field_key(name) != "time"}
        # The record's time must not stand in for one that an item has under another name.
        return [
            (untimed if len(untimed) < len(around) and any(lookalikes.times(e)) else around) | e
            for e in items
        ]

    def holds_dialogue(self, record: Record) -> bool:
        """Whether the record is a whole dialogue, such as a run's steps, and not one message's calls."""
        if not (self.each and (items := self._items(record))):
            return False
        if _DIALOGUE.fullmatch(fold(self.each.rpartition(".")[2])):
            return True
        if path := self.source_of("speaker"):
            return any(follow(item, path) is not None for item in items)
        return any(field_key(name) == "speaker" for item in items for name in item)

    def require_one_move(self, record: Record, line: int, note: Callable[[str], object]) -> None:
        """A field taken from one item of a list must not hide that field of the other items."""
        for (path, rest), taken in self._indexed.items():
            items = _entered(follow(record, path))
            for n, item in enumerate(items) if isinstance(items, list) else ():
                if n in taken or (follow(item, rest) if rest else item) is None:
                    continue
                if rest or isinstance(item, dict):
                    cause = f"{path} holds several moves, and {option('map')} takes only one"
                    raise ReadError(
                        line, f"{cause}; add {option('each', path)}, and map paths within an item"
                    )
                note(f"{path} has items that {option('map')} does not take")

    def _items(self, record: Record) -> Any:
        return None if self.each is None else _entered(follow(record, self.each))

    def keeps(self, record: Record) -> bool:
        return all(_text(follow(record, path)) in values for path, values in self.where.items()) and not any(
            _text(follow(record, path)) in values for path, values in self.skip.items()
        )

    def apply(self, record: Record, found: set[str]) -> Record:
        """The record with our fields. Adds the paths that led somewhere to `found`."""
        mapped = {}
        for name, path in self.fields.items():
            if (value := follow(record, path)) is not None:
                mapped[name] = value
                found.add(path)
        for name, value in record.items():
            if field_key(name) not in self._replaced and fold(name) not in self._taken:
                mapped[name] = value
            elif (
                field_key(name) == "time"
                and fold(name) not in self._taken
                and lookalikes.is_time_of_day(value)
            ):
                mapped["time of day"] = value  # the mapped time may be only its date
        if self.locutions or self.ignore:
            key = next((name for name in mapped if field_key(name) == "locution"), None)
            if key and (ours := self.locutions.get(fold(_text(mapped[key])))):
                mapped[key] = ours
            here = ("", fold(_text(mapped[key])) if key else "")
            ignored = {field for locution, field in self.ignore if locution in here}
            mapped = {name: value for name, value in mapped.items() if field_key(name) not in ignored}
        return mapped


def follow(value: Any, path: str) -> Any:
    """The value at a dotted path, or None. A name may itself have dots, and JSON held as text is entered."""
    value = _entered(value)
    head, _, rest = path.partition(".")
    if isinstance(value, list):
        item = value[int(head)] if head.isdecimal() and len(head) < 10 and int(head) < len(value) else None
        return follow(item, rest) if rest else item
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    if rest and head in value:
        return follow(value[head], rest)
    wanted = fold(path)
    for name, inner in value.items():
        if (key := fold(name)) == wanted:
            return inner
        if wanted.startswith(f"{key}."):
            return follow(inner, path.split(".", key.count(".") + 1)[-1])
    return None


def _entered(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return DECODER.decode(value)
        except RepeatedKey:
            raise
        except (ValueError, RecursionError):
            pass
    return value


def _text(value: Any) -> str:
    """How filters compare values: as text, trimmed, and in any letter case."""
    return (
        "" if value is None else (value if isinstance(value, str) else json.dumps(value)).strip().casefold()
    )


def _texts(values: Sequence[str]) -> set[str]:
    return set(map(_text, [values] if isinstance(values, str) else values))
