"""The text "1" and the number 1, in formats that have only text."""

import json
from collections import defaultdict

from dialogue.core.names import ENVELOPE
from dialogue.core.notation import json_parameters, spells_scalar
from dialogue.formats.format import Target
from dialogue.formats.records import Record


class Scalars:
    """Finds the fields in which the text "1" could be taken for the number 1, or the reverse."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._texts: dict[str, set[str]] = defaultdict(set)  # by field: the texts that spell a scalar
        self._scalars: dict[str, set[str]] = defaultdict(set)
        self._declared: set[str] = set()  # those with such a text that the protocol says are JSON
        self.clash: str | None = None  # a field that has had both

    def note(self, move: Record) -> None:
        for name, value in move.items():
            is_text = spells_scalar(value)
            if name in ENVELOPE or not (is_text or isinstance(value, int | float)):
                continue
            locution = self._target.locution_of(move)
            if locution and name not in json_parameters(locution):
                continue
            spelling = value.strip() if is_text else json.dumps(value)
            (self._texts if is_text else self._scalars)[name].add(spelling)
            if locution and is_text:
                self._declared.add(name)
            if spelling in (self._scalars if is_text else self._texts)[name]:
                self.clash = name

    def to_tell_apart(self) -> set[str]:
        both = set[str]().union(*self._texts.values()) & set[str]().union(*self._scalars.values())
        fields = [*self._texts.items(), *self._scalars.items()]
        return self._declared | {name for name, spellings in fields if not both.isdisjoint(spellings)}
