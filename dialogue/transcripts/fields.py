"""The fields of one file: how it spells them, and what the protocol makes of them."""

from collections.abc import Iterator

from dialogue.core import types as t
from dialogue.core.names import ENVELOPE, field_key, fold
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.protocol import Locution, Rules
from dialogue.core.values import absent
from dialogue.formats.records import Batch, ReadError, Record, Skip
from dialogue.transcripts.mapping import Translation

_TIMES_OF_MESSAGES = ["time", "reply-by"]


class Fields:
    """A field's usual name is the spec's or the envelope's, or else the first that the file has for it."""

    def __init__(self, rules: Rules | None, translation: Translation) -> None:
        self._translation = translation
        self._locutions = {fold(name): each for name, each in rules.locutions.items()} if rules else {}
        self._json = _of_type(t.JSON, rules) if rules else []
        self.times = _of_type(t.TIME, rules) if rules else list(_TIMES_OF_MESSAGES)
        parameters = [each.name for locution in self._locutions.values() for each in locution.parameters]
        self._meaningful = set(map(field_key, [*parameters, *ENVELOPE]))
        self.usual_names = {field_key(name): name for name in (*self.times, *parameters, *ENVELOPE)}
        self.spelling: dict[str, str] = {}  # the usual name for each name in the file
        self.first_lines: dict[str, int] = {}  # by usual name, the line where each first occurs

    def __contains__(self, name: str) -> bool:
        return name in self.first_lines

    def __iter__(self) -> Iterator[str]:
        return iter(self.first_lines)

    def usual(self, name: str) -> str:
        return self.usual_names.get(field_key(name), name)

    def is_note(self, name: str) -> bool:
        """Whether it is neither a parameter nor a field that every move may have."""
        return field_key(name) not in self._meaningful

    def locution(self, name: str) -> Locution | None:
        return self._locutions.get(fold(self._translation.locutions.get(fold(name), name)))

    def is_header(self, cells: list[str]) -> bool:
        keys, folded = {field_key(cell) for cell in cells}, {fold(cell) for cell in cells}
        if self._translation.each is not None:
            return fold(self._translation.each.split(".")[0]) in folded
        for name in ("speaker", "locution"):
            path = self._translation.source_of(name)
            is_there = folded & {fold(path), fold(path.split(".")[0])} if path else name in keys
            if not is_there:
                return False
        return True

    def holds_locution(self, column: str) -> bool:
        return self._holds(column, "locution")

    def holds_json(self, column: str) -> bool:
        return any(self._holds(column, field_key(name)) for name in self._json)

    def respelled(self, batch: Batch, skip: Skip) -> Batch:
        """With the usual names. It is the same batch if those are the file's own, as they mostly are."""
        names = set[str]().union(*batch.records)
        if not self.spelling.keys() >= names:
            for record, line in zip(batch.records, batch.lines, strict=True):
                for name in (name for name in record if name not in self.spelling):
                    self.spelling[name] = self.usual_names.setdefault(field_key(name), name)
                    self.first_lines.setdefault(self.spelling[name], line)
        if all(self.spelling[name] == name for name in names):
            return batch
        return batch.changed(lambda record, line: [self._renamed(record, line)], skip)

    def go_on_with(self, later: "Fields", lines_before: int) -> bool:
        """Takes in a later piece of the file. False if it has another name for some field."""
        for name, line in later.first_lines.items():
            self.first_lines.setdefault(name, lines_before + line)
        return all(self.usual_names.setdefault(key, name) == name for key, name in later.usual_names.items())

    def _holds(self, column: str, key: str) -> bool:
        path = self._translation.source_of(key)
        return fold(column) == fold(path) if path else field_key(column) == key

    def _renamed(self, record: Record, line: int) -> Record:
        renamed = {self.spelling[name]: value for name, value in record.items()}
        if len(renamed) == len(record):
            return renamed
        renamed = {}
        written: dict[str, str] = {}  # by usual name
        for name, value in record.items():
            if absent(value):
                continue
            usual = self.spelling[name]
            if renamed.setdefault(usual, value) != value:
                cause = f"{excerpt(written[usual])} and {excerpt(name)} name the same field, and disagree"
                raise ReadError(line, f"{cause}; choose one with {option('map', f'{usual}={name}')}")
            written[usual] = name
        return renamed


def _of_type(type: t.Type, rules: Rules) -> list[str]:
    """The parameters that have this type in every locution."""
    found = [each.local for locution in rules.locutions.values() for each in locution.parameters]
    others = {each.name for each in found if t.present(each.type) != type}
    return list(dict.fromkeys(each.name for each in found if each.name not in others))
