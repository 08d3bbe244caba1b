"""Plays an example through the real referee, and puts it in the spec's own words."""

from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.names import is_declared, listed
from dialogue.core.notation import printable, write_move, write_value
from dialogue.core.properties import Property
from dialogue.core.types import Value
from dialogue.core.values import plain
from dialogue.referee.presentation import wording
from dialogue.referee.program import Program
from dialogue.referee.verdict import Status
from dialogue.verify.agents import DECIDED
from dialogue.verify.decide import Example
from dialogue.verify.instance import Instance
from dialogue.verify.results import LOOP
from dialogue.verify.space import Move
from dialogue.verify.start import Start, from_referee

_ROWS_SHOWN = 8
_ROUNDS = 2  # of a slice's loop, after which the rest of the state may have come to rest too


class Unconfirmed(Exception):
    """The referee does not do what the search said. Nothing may then be reported as found."""


class Replay:
    def __init__(
        self, program: Program, instance: Instance, example: Example, property: Property | None
    ) -> None:
        self.program, self.instance, self.example, self.claim = program, instance, example, property
        try:
            self.referee = instance.start.referee(program, example.choice)
        except DialogueError as error:
            raise Unconfirmed(f"the referee refused its setting: {error}") from None
        self.trace: list[dict[str, Any]] = []
        self.loop_start: int | None = None
        self.loop_states: list[Start] = []  # before each move of the loop
        self.endless = False
        self._steps: list[str] = []
        self._waiting = self._pending(False, first=True)
        stem = example.moves[: example.loop_start]
        self._play(stem)
        if example.kind == "loops":
            confirmed = self._play_loop(example.moves[len(stem) :])
        elif property and example.kind in ("true", "false"):
            confirmed = self._true(property.condition) == (example.kind == "true")
        elif example.wanted:
            confirmed = self.referee.check(self._record(example.wanted)).rule == DECIDED
        else:
            may_stop = self.referee.status != Status.UNFINISHED
            confirmed = example.kind == "usable" or may_stop == (example.kind == "stops")
        if not confirmed or (property and property.kind in ("eventually", "leads to") and not self._waiting):
            raise Unconfirmed("the referee ended in another state")
        self.steps = self._steps if program.rules.silent else None

    def _play(self, moves: list[Move], states: list[Start] | None = None) -> None:
        for move in moves:
            if states is not None:
                states.append(from_referee(self.referee))
            record, locution = self._record(move), self.program.rules.locutions[move[0]]
            if not (verdict := self.referee.submit(record)).ok:
                raise Unconfirmed(f"the referee refused move {len(self._steps) + 1}: {verdict.reason}")
            self.trace += [] if locution.silent else [record]
            self._steps.append(_silent_step(record) if locution.silent else write_move(record, locution))
            self._waiting = self._pending(self._waiting, first=False)

    def _play_loop(self, loop: list[Move]) -> bool:
        example = self.example
        self.loop_start = len(self.trace)
        self._steps += [LOOP] * bool(self._steps)
        entered = from_referee(self.referee)
        self._play(loop, self.loop_states if example.repeats else None)
        if _state(entered) == _state(left := from_referee(self.referee)):
            return True
        self.endless = True
        if example.kept is None or _state(entered, example.kept) != _state(left, example.kept):
            return example.repeats
        # What the slice left out may only have changed the first time round. An exact loop is plainer.
        referee, trace = copy(self.referee), list(self.trace)
        for _ in range(_ROUNDS):
            start, entered = len(self.trace), left
            self._play(loop)
            if _state(entered) == _state(left := from_referee(self.referee)):
                self.loop_start, self.endless = start, False
                return True
        self.referee, self.trace = referee, trace
        return True

    @property
    def setting(self) -> dict[str, Any]:
        whole = self.instance.start.setting(self.program.rules, self.example.choice)
        parts = {
            k: {n: v for n, v in whole[k].items() if n in self.example.choice}
            for k in ("parameters", "facts")
        }
        return {kind: part for kind, part in parts.items() if part}

    def whom(self) -> str:
        """The values for which the property fails, such as `who = b and what = "p"`."""
        named = (
            (each.name.split()[0], wording.describe(value, each.type))
            for each, value in self._culprits.items()
        )
        said = [f"{name} = {value}" for name, value in named if name != value]
        return printable(listed(said, "and")) if said else ""

    def false_part(self) -> str:
        """The text of the first conjunct that is false, of a property that has several."""
        values = {each.name: value for each, value in self._culprits.items()}
        for text, part in self.claim.parts if self.claim else ():
            if not self.program.evaluate(self.instance.closed(part), self.referee, values):
                return printable(text)
        return ""

    @cached_property
    def _culprits(self) -> dict[x.Local, Value]:
        if not self.claim:
            return {}
        failure = self.instance.closed(x.negate(self.claim.condition))
        if self.example.kind == "false" and isinstance(failure, x.Exists):
            binders = tuple(each for each in failure.binders if not each.name.startswith("_ "))
            search = self.program.search(self.program.layout.plan(failure.binders, failure.body), [], binders)
            return dict(zip(binders, next(search(self.referee, {}, iter)), strict=True))
        return {each: self.example.whom[each.name] for each in self.claim.binders}

    @property
    def reliably(self) -> str:
        """A word for protocols where the host or the clock may stand in the way."""
        return "surely " if any(step.sure != step.possible for step in self.instance.steps) else ""

    def wanted(self) -> str:
        move = self.example.wanted
        return write_move(self._record(move), self.program.rules.locutions[move[0]]) if move else ""

    def owed(self) -> str:
        return " ".join(each["message"] for each in self.referee.obligations()[:3])

    def state(self) -> list[str]:
        """What the property reads; or at a dead end, all that has changed since the start."""
        claim, start, now = self.claim, self.instance.start, from_referee(self.referee)
        if claim:
            names = x.reads(claim.condition, claim.premise or x.TRUE)
        else:
            names = {
                name for name, value in now.variables.items() if start.variables.get(name, value) != value
            }
            names |= {name for name, rows in now.stores.items() if start.stores.get(name, rows) != rows}
        own = {name for name in names if is_declared(name)}
        return [] if self.example.kind == "loops" else list(self._lines(own))

    def _lines(self, names: set[str]) -> Iterator[str]:
        for each in (each for each in self.program.rules.variables.values() if each.name in names):
            value = self.referee.value(each.name)
            yield f"{each.name} is {wording.describe(value, each.type)}"
        for store in (each for each in self.program.rules.stores.values() if each.name in names):
            rows = [wording.describe_row(row, store) for row in self.referee.rows(store.name)]
            shown = ", ".join(rows[:_ROWS_SHOWN] + ["…"] * (len(rows) > _ROWS_SHOWN))
            yield f"{store.name} has {shown}" if rows else f"{store.name} is empty"

    def _true(self, condition: x.Expr) -> bool:
        return bool(self.program.evaluate(self.instance.closed(condition), self.referee, self.example.whom))

    def _pending(self, was: bool, first: bool) -> bool:
        """Whether the premise has been true, and the goal not since."""
        if not self.claim or self.claim.kind not in ("eventually", "leads to"):
            return False
        begins = (first or self.claim.kind == "leads to") and self._true(self.claim.premise or x.TRUE)
        return (was or begins) and not self._true(self.claim.condition)

    def _record(self, move: Move) -> dict[str, Any]:
        """As a person would write it: what makes no difference is anything, and a default is left out."""
        locution, given = self.program.rules.locutions[move[0]], move[1]
        values: dict[str, Value] = {each.name: given.get(each.name) for each in locution.locals}
        record = {"speaker": given["speaker"], "locution": locution.name}
        for parameter in locution.parameters:
            name, type = parameter.name, parameter.local.type
            if name not in given and not isinstance(type, t.Maybe):
                values[name] = self._anything(type, given)
        form = locution.turnstile
        signed = form.sign if form and values[form.left] is not None else None
        for parameter in locution.parameters:
            name, default = parameter.name, parameter.default
            if name == signed or not (
                default and self.program.evaluate(default, self.referee, values) == values[name]
            ):
                record[name] = plain(values[name], parameter.local.type)
        return {name: value for name, value in record.items() if value is not None}

    def _anything(self, type: t.Type, given: Mapping[str, Value]) -> Value:
        if t.item_of(type):
            return frozenset() if isinstance(type, t.SetOf) else ()
        values = self.instance.values(type)
        if type == t.AGENT:
            agents = self.instance.start.participants or values
            return next((each for each in agents if each != given["speaker"]), given["speaker"])
        return 0 if isinstance(type, t.Ints) and type.admits(0) else values[0]


def _silent_step(record: dict[str, Any]) -> str:
    values = [write_value(value) for name, value in record.items() if name not in ("speaker", "locution")]
    return f"  {record['speaker']}: {record['locution']}" + f" ({', '.join(values)})" * bool(values)


def _state(state: Start, names: frozenset[str] | None = None) -> dict[str, object]:
    parts = {**state.variables, **state.stores}
    return {name: part for name, part in parts.items() if names is None or name in names}
