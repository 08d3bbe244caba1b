"""Lists the legal moves, from the same guards that judge them.

The planner joins the guards over the stores. What that leaves open becomes a hole, and the guards
that mention it become the hole's limits.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Expr, Local
from dialogue.core.names import nearest
from dialogue.core.protocol import SPEAKER, Locution, Rules
from dialogue.core.search import Branch, Goal, bound_by, solve, solve_with_holes
from dialogue.core.values import plain, reader
from dialogue.referee.state import views
from dialogue.referee.state.inspection import Evaluator, RefereeState, RowFilter, Search
from dialogue.referee.state.legal_moves import Hole, LegalMove


class _Limits(Struct):
    local: Local
    lows: list[Expr] = []
    highs: list[Expr] = []
    excluded: list[Search] = []


class _Way(Struct):
    """One branch of a locution's plan, compiled."""

    search: Search
    found: list[str]  # the locals that the search yields
    holes: dict[str, _Limits]
    provided: tuple[str, ...]
    fields: list[tuple[str, t.Type, bool]]  # each of the move's, and whether it names agents
    holds_agents: bool  # some hole is a collection of agents, which no key of a hole can limit


class Listing:
    def __init__(self, program: Evaluator) -> None:
        self.program = program
        self._ways: dict[tuple[bool, frozenset[str]], list[tuple[Locution, _Way]]] = {}

    def moves(
        self, state: RefereeState, speaker: str | None, hidden: frozenset[str], some: RowFilter = iter
    ) -> Iterator[LegalMove]:
        """The speaker's moves, or everyone's, as far as they can be known without what is hidden."""
        key = (speaker is not None, hidden)
        if key not in self._ways:
            locutions = self.program.rules.locutions.values()
            self._ways[key] = [(each, way) for each in locutions for way in self._compile(each, *key)]
        start = {} if speaker is None else {SPEAKER.name: speaker}
        for locution, way in self._ways[key]:
            for row in _distinct(way.search(state, start, some)):
                values = start | dict(zip(way.found, row, strict=True))
                if (fields := self._fields(state, locution, way, values, some)) is not None:
                    provided = way.provided
                    if way.holds_agents and state.members:
                        provided = ("participants", *provided)
                    yield LegalMove(fields, locution, provided)

    def _fields(
        self, state: RefereeState, locution: Locution, way: _Way, values: dict[str, Any], some: RowFilter
    ) -> dict[str, Any] | None:
        fields: dict[str, Any] = {"speaker": None, "locution": locution.name}
        members = state.members
        for name, type, names_agents in way.fields:
            if limits := way.holes.get(name):
                hole = self._hole(state, limits, values, some)
                if hole.get("among") != []:
                    fields[name] = hole
                elif "optional" not in hole:
                    return None
            elif (value := values.get(name)) is not None:
                if names_agents and members and not members.issuperset(t.agents_in(value, type)):
                    return None
                fields[name] = plain(value, type)
        return fields

    def _hole(self, state: RefereeState, limits: _Limits, values: dict[str, Any], some: RowFilter) -> Hole:
        type, evaluate = t.present(limits.local.type), self.program.evaluate
        excluded = dict.fromkeys(row[0] for search in limits.excluded for row in search(state, values, some))
        keys: dict[str, Any] = {}
        choices = state.setting.participants if type == t.AGENT else t.values_of(type, 0)
        if isinstance(type, t.Ints):
            lows = [evaluate(bound, state, values) or 0 for bound in limits.lows]
            highs = [evaluate(bound, state, values) or 0 for bound in limits.highs]
            if lows:
                keys["min"] = max(lows)
            if highs:
                keys["max"] = min(highs)
            span = keys["max"] - keys["min"] + 1 if lows and highs else None
            if span is not None and span <= len(excluded):  # only then can every value be excluded
                choices = range(keys.pop("min"), keys.pop("max") + 1)
        if choices is not None:
            keys["among"] = [value for value in choices if value not in excluded]
        elif others := [plain(value, type) for value in excluded if value is not None]:
            keys["except"] = others
        if isinstance(limits.local.type, t.Maybe) and None not in excluded:
            keys["optional"] = True
        return Hole(type, **keys)

    def _compile(self, locution: Locution, knows_speaker: bool, hidden: frozenset[str]) -> Iterator[_Way]:
        rules = self.program.rules
        goals, unjudged = [], []
        # Whoever holds a role that sees a thing would not find it hidden.
        viewers = (
            each
            for name in hidden
            for each in (rules.stores.get(name) or rules.variables[name]).seen_by or ()
        )
        untrue = {
            x.equal(each, SPEAKER): x.FALSE for each in viewers if knows_speaker and isinstance(each, x.Var)
        }
        for guard in locution.guards:
            for part in x.conjuncts(x.rewrite(guard.condition, untrue.get) if untrue else guard.condition):
                if x.asks_host(part) or views.gives_away(rules, part, hidden, knows_speaker):
                    unjudged.append(guard.rule)
                else:
                    goals.append(Goal(part, guard.rule))
        judged = x.free(*(guard.condition for guard in locution.guards))
        unknown = [] if knows_speaker else [SPEAKER]
        unknown += [each.local for each in locution.parameters if not each.implicit or each.name in judged]
        known = [SPEAKER.name] if knows_speaker else []
        for branch in solve_with_holes(unknown, goals, rules.stores):
            yield self._way(locution, branch, unknown, known, unjudged)

    def _way(
        self, locution: Locution, branch: Branch, unknown: list[Local], known: list[str], unjudged: list[str]
    ) -> _Way:
        needed = {local.name for local in unknown} | x.free(*(goal.condition for goal in branch.left)).keys()
        found = [local for step in branch.steps for local in bound_by(step) if local.name in needed]
        settled = [*known, *(local.name for local in found)]
        holes = {local.name: _Limits(local) for local in unknown if local in branch.open}
        for limits in holes.values():
            if isinstance(type := t.present(limits.local.type), t.Ints):
                limits.lows += [] if type.low is None else [x.integer(type.low)]
                limits.highs += [] if type.high is None else [x.integer(type.high)]
        provided = list(unjudged)
        for goal in branch.left:
            first, *others = (name for name in x.free(goal.condition) if name not in settled)
            if others or first not in holes or not self._limit(holes[first], goal.condition, settled):
                provided.append(goal.rule)
        search = self.program.search([branch], known, found)
        holds_agents = any(t.item_of(limits.local.type) == t.AGENT for limits in holes.values())
        fields = [(each.name, each.type, t.base(each.type) == t.AGENT) for each in locution.locals]
        return _Way(
            search, [each.name for each in found], holes, tuple(dict.fromkeys(provided)), fields, holds_agents
        )

    def _limit(self, limits: _Limits, condition: Expr, settled: list[str]) -> bool:
        """Expresses a condition on one hole as a bound or as values to avoid, if that can be done."""
        local = limits.local
        match condition:
            case x.Op("<" | "<=" as operator, (left, right)) if isinstance(t.present(local.type), t.Ints):
                gap = x.integer(int(operator == "<"))
                if left == local and local.name not in x.free(right):
                    limits.highs.append(x.Op("-", (right, gap), t.INT))
                    return True
                if right == local and local.name not in x.free(left):
                    limits.lows.append(x.Op("+", (left, gap), t.INT))
                    return True
        if (branches := solve([local], x.negate(condition), self.program.rules.stores)) is None:
            return False
        limits.excluded.append(self.program.search(branches, settled, [local]))
        return True


def offered(rules: Rules, values: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    locals = [local for locution in rules.locutions.values() for local in locution.locals]
    known = [
        *t.BUILT_IN,
        *(local.name for local in locals),
        *(str(t.present(local.type)) for local in locals),
    ]
    for name, each in values.items():
        if isinstance(each, str) or not isinstance(each, Iterable):
            raise DialogueError(f"the values for {name} must be a list")
        if name not in known and (near := nearest(name, known, 0.75)):
            raise DialogueError(f"no parameter or type is called {name}; did you mean {near[0]}?")
    return {name: list(each) for name, each in values.items()}


def filled(move: LegalMove, values: Mapping[str, Iterable[Any]]) -> Iterator[LegalMove]:
    """The move with its holes filled from `values`, by name or by type, and from their own few values."""
    choices: dict[str, list[Any]] = {}
    for name, hole in move.holes.items():
        offered = values.get(
            name, values.get(hole["hole"], values.get("Int") if isinstance(hole.type, t.Ints) else None)
        )
        if offered is None and "min" in hole and "max" in hole and hole["max"] - hole["min"] < 1000:
            offered = range(hole["min"], hole["max"] + 1)
        if (offered := hole.get("among") if offered is None else offered) is not None:
            admitted = dict.fromkeys(
                reader(hole.type)(raw) for raw in offered if raw is not None and hole.admits(raw)
            )
            choices[name] = [plain(value, hole.type) for value in admitted]
            if "optional" in hole:
                choices[name].append(None)
    for chosen in product(*choices.values()):
        fields = move | dict(zip(choices, chosen, strict=True))
        yield LegalMove(
            {name: v for name, v in fields.items() if v is not None}, move.locution, move.provided
        )


def _distinct(rows: Iterable[Any]) -> Iterator[Any]:
    seen = set()
    for row in rows:
        if row not in seen:
            seen.add(row)
            yield row
