"""A legal move, and the holes in it. Both are plain JSON data."""

from collections.abc import Callable
from typing import Any

from dialogue.core import types as t
from dialogue.core.errors import BadValue
from dialogue.core.notation import shortened, write_json, write_move, write_value
from dialogue.core.protocol import Locution
from dialogue.core.values import absent, plain, reader


class Hole(dict[str, Any]):
    """A parameter that the rules leave open: any value of the type `hole`, within the other keys.

    They are `among` (the only values), `except`, `min`, `max`, and `optional` (it may be left out).
    """

    def __init__(self, type: t.Type, **limits: Any) -> None:
        super().__init__(hole=str(type), **limits)
        self.type = type

    def admits(self, raw: Any) -> bool:
        if absent(raw):
            return "optional" in self
        try:
            value = plain(reader(self.type)(raw), self.type)
        except BadValue:
            return False
        if ("min" in self and value < self["min"]) or ("max" in self and value > self["max"]):
            return False
        return value in self["among"] if "among" in self else value not in self.get("except", ())

    def written(self, name: str) -> str:
        limits, write = "", write_json if t.present(self.type) == t.JSON else write_value
        if "min" in self or "max" in self:
            limits = f" {self.get('min', '')}..{self.get('max', '')}"
        if among := self.get("among"):
            limits = f": {_some(among, '|', write)}"
        elif excluded := self.get("except"):
            limits += f", not {_some(excluded, ' or ', write)}"
        return f"<{name}{'?' if 'optional' in self else ''}{limits}>"


class LegalMove(dict[str, Any]):
    """A move that can be submitted once its holes are filled. `str` gives it in the papers' notation.

    `provided` names the rules that it must still satisfy: those that no hole can express, that ask
    the host about a hole, or that depend on what this agent may not see.
    """

    def __init__(self, fields: dict[str, Any], locution: Locution, provided: tuple[str, ...]) -> None:
        super().__init__(fields)
        self.locution = locution
        self.provided = provided

    @property
    def holes(self) -> dict[str, Hole]:
        return {name: value for name, value in self.items() if isinstance(value, Hole)}

    def __str__(self) -> str:
        text = write_move(
            self, self.locution, lambda name, v: v.written(name) if isinstance(v, Hole) else _brief(v)
        )
        if not self.provided:
            return text
        verb = "allows" if len(self.provided) == 1 else "allow"
        return f"{text} if {' and '.join(self.provided)} {verb}"


def _brief(value: Any) -> str:
    return shortened(write_value(value))


def _some(values: list[Any], separator: str, write: Callable[[Any], str]) -> str:
    shown = [shortened(write(each)) for each in values[:3]]
    if len(values) > 3:
        shown.append("…")
    return separator.join(shown)
