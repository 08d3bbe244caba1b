"""Moves as structs, for logs long enough that decoding each into a dict is a fifth of the run."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from dialogue.referee.generation import judge
from dialogue.referee.generation.compiled import CompiledRules

_MOST_FIELDS = 50


class Packing:
    """A struct with exactly these fields, and the same `submit` generated again to read it."""

    def __init__(self, program: CompiledRules, spelling: Mapping[str, str]) -> None:
        """`spelling` has the usual name for each field, by its name in the log."""
        self.attributes = {usual: f"f{n}" for n, usual in enumerate(spelling.values())}
        self.attributes |= {name: name for name in ("conversation", "speaker", "locution")}  # read by name
        self.struct = msgspec.defstruct(
            "Move",
            [(attribute, Any, None) for attribute in self.attributes.values()],
            rename={self.attributes[usual]: written for written, usual in spelling.items()},
            forbid_unknown_fields=True,
            omit_defaults=True,
            gc=False,
        )
        self.submit = judge.generate_for_structs(program, self.attributes, self.unpack)

    @staticmethod
    def suits(spelling: Mapping[str, str]) -> bool:
        usual = set(spelling.values())
        plain = all(re.fullmatch(r"[\w .-]+", name) for name in spelling)
        return plain and len(spelling) == len(usual) <= _MOST_FIELDS

    def unpack(self, move: Any) -> dict[str, Any]:
        fields = zip(self.attributes, msgspec.structs.astuple(move), strict=True)
        return {name: value for name, value in fields if value is not None}
