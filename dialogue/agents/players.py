"""Simple players, and the base of those that think in moves and leave the mechanisms to be steered."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any

from dialogue.agents.view import Move, View
from dialogue.core import types as t
from dialogue.core.mechanisms import Machine, Output, Place
from dialogue.core.values import spelling
from dialogue.referee.state.legal_moves import Hole
from dialogue.verify import samples

_TRIES = 20


class Speaker(ABC):
    """A player that says which move it wants. It is then led through the mechanisms that can utter it."""

    @abstractmethod
    def wish(self, view: View) -> Mapping[str, Any] | None:
        """The move to make now, or None. It may be asked several times before the move is made."""

    def finish(self, view: View) -> None:  # noqa: B027
        """Called once, when the run has ended."""

    def attitudes(self, agent: str) -> list[str] | None:
        """Its mind as formulas, for a run that tests sincerity. None if it does not say."""
        return None

    def __call__(self, view: View, options: list[Move]) -> Move | None:
        if (wish := self.wish(view)) is None:
            return None
        if not (view.machine and view.mechanism and view.check(wish).ok):
            return dict(wish)
        move = view.spelt_out(wish)
        fitting = all(move.get(name, value) == value for name, value in view.arguments.items())
        output = _towards(view.machine, view.mechanism, move["locution"]) if fitting else None
        if output is None:
            return None
        if output.kind != "do":
            return dict(wish) if output.kind == "utter" else {"output": output.name}
        return {"do": output.name} | {
            e.name: move.get(e.name) for e in view.machine.slots[Place(output.name)]
        }


def _towards(machine: Machine, mechanism: str, locution: str) -> Output | None:
    """The first output on a shortest way to uttering the locution."""
    queue: deque[tuple[Place, Output | None]] = deque([(Place(mechanism), None)])
    seen = set()
    while queue:
        place, first = queue.popleft()
        if place.output == Output("utter", locution):
            return first
        if place not in seen and not (place.output and place.output.kind == "utter"):
            seen.add(place)
            outputs = () if place.output else machine.mechanisms[place.mechanism].outputs
            queue += ((Place(place.mechanism, each), first or each) for each in outputs)
            queue += ((rule.target, first) for rule in machine.rules_from(place))
    return None


class Scripted(Speaker):
    """Makes its moves of a script, each once it is legal and the public ones before it have been heard."""

    def __init__(self, script: Iterable[Mapping[str, Any]]) -> None:
        self.script = list(script)
        self._cues: list[tuple[int, Mapping[str, Any]]] | None = None  # its moves, and how many come before
        self._seen = self._counted = self._made = 0

    def wish(self, view: View) -> Mapping[str, Any] | None:
        def is_own(move: Mapping[str, Any]) -> bool:
            return bool(move.get("speaker", view.agent) == view.agent)

        if self._cues is None:
            audible = (move for move in self.script if is_own(move) or view.is_public(move))
            self._cues = [(n, move) for n, move in enumerate(audible) if is_own(move)]
        for move in view.heard[self._seen :]:
            self._seen += 1
            self._counted += is_own(move) or view.is_public(move)
            self._made += is_own(move)
        due = (move for n, move in self._cues[self._made : self._made + 1] if n <= self._counted)
        return next((move for move in due if is_worth_trying(view, move)), None)


def is_worth_trying(view: View, move: Mapping[str, Any]) -> bool:
    """An illegal move may become legal, so it waits. An ill-formed one never will, and is to be reported."""
    return view.refused_by(move) in (None, "form")


class RandomPlayer:
    """Picks a kind of option, then one of that kind. `values` fills holes, by parameter or type name."""

    def __init__(self, seed: int | str = 0, values: Mapping[str, Sequence[Any]] | None = None) -> None:
        self.random, self.values = Random(seed), values or {}

    def __call__(self, view: View, options: list[Move]) -> Move | None:
        kinds: dict[str, list[Move]] = {}
        for option in options:
            kinds.setdefault(option.get("locution") or option.get("do") or option["output"], []).append(
                option
            )
        for _ in range(_TRIES if kinds else 0):
            option = self.random.choice(self.random.choice(list(kinds.values())))
            filled = {
                name: self._value(name, v, view) if isinstance(v, Hole) else v for name, v in option.items()
            }
            choice = {name: value for name, value in filled.items() if value is not None}
            if "locution" not in choice or not view.refused_by(choice):
                return choice
        return None

    def _value(self, name: str, hole: Hole, view: View) -> Any:
        offered = self.values.get(name) or self.values.get(hole["hole"]) or hole.get("among")
        if name == "id":
            offered = [f"m{self.random.getrandbits(32):08x}"]
        admitted = [each for each in offered or self._invented(hole, view) if hole.admits(each)]
        if "optional" in hole or not admitted:
            admitted.append(None)
        return self.random.choice(admitted)

    def _invented(self, hole: Hole, view: View) -> Sequence[Any]:
        match type := hole.type:
            case t.Ints():
                low = hole.get("min", min(0, hole.get("max", 99) - 99) if type.low is None else type.low)
                high = hole.get("max", low + 99 if type.high is None else type.high)
                return [self.random.randint(low, max(low, high)) for _ in range(4)]
            case t.AGENT:
                return view.participants
            case t.Sort() | t.Term() | t.Json():
                return samples.names(type, (), 3)
            case t.SetOf() | t.SeqOf():
                return [[]]
            case t.Maybe():
                raise AssertionError("a hole that may be none is optional, and has the type of its value")
        return spelling(type).samples
