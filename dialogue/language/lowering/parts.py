"""`flow between HUB and OTHER`: one role holds a separate exchange, a *part*, with each of many agents.

`phase` is then a store, with a row for each part that has left the state `start`.
"""

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local, Var
from dialogue.core.protocol import SPEAKER, Change, Effect, Store
from dialogue.language.lowering.flow import Edge, Flow
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols

START = "start"
TO = Local("to", t.AGENT)


def flow_of(symbols: Symbols, declarations: list[s.Declaration]) -> Flow:
    with_parts = [block for block in s.only(s.Flow, declarations) if block.hub]
    if not with_parts:
        return Flow(symbols, declarations)
    first = with_parts[0]
    for block in with_parts:
        if block.words != first.words:
            symbols.error(block, "flow", f"this adds to the {first.words}", "Write `flow` alone.")
    assert first.hub and first.other
    return Parts(symbols, declarations, first.hub, first.other)


class Parts(Flow):
    other: str

    def __init__(
        self, symbols: Symbols, declarations: list[s.Declaration], hub: s.Name, other: s.Name
    ) -> None:
        self.hub, self.other = Var(hub.text, t.Maybe(t.AGENT)), other.text
        if hub.text not in symbols.variables:
            symbols.unknown(hub, "role", symbols.variables, f"Declare it: `roles {hub.text}`.")
        symbols.declare(other, "agent whose part it is")
        # A spec's own moves and outcomes come before those that it shares with others.
        own = declarations[-1].place.source
        super().__init__(symbols, sorted(declarations, key=lambda each: each.place.source != own), START)
        for ending in self.endings:
            if ending.test:
                hint = "Leave it out, or give the part another state."
                symbols.error(ending.test, "ending", "a part ends at a state, with no condition", hint)

    def at(self, states: tuple[str, ...], part: Expr | None = None) -> Expr:
        """Without `part`, some part is there."""
        if part is None:
            row = Local(f"{self.other} (any)", t.AGENT), Local("state (any)", self.begun)
            among = Const(frozenset(states), t.SetOf(self.begun))
            return x.exists(row, x.all_of(x.Holds("phase", row), x.Op("in", (row[1], among), t.BOOL)))
        begun: dict[str, Expr] = {state: self._row(part, state) for state in self.begun.values}
        begun[START] = x.negate(x.any_of(*begun.values()))
        return x.any_of(*(begun[state] for state in states))

    @property
    def at_rest(self) -> Expr:
        resting = {START, *self.ending_states}
        busy = tuple(state for state in self.type.values if state not in resting)
        return x.negate(self.at(busy)) if busy and self.endings else x.TRUE

    def state(self, part: Expr) -> Expr:
        found: Expr = Const(START, self.type)
        for state in self.begun.values:
            found = x.If(self._row(part, state), Const(state, self.type), found, self.type)
        return found

    def sides(self, role: s.Name) -> list[Local]:
        """For each side that may take an edge of this role: whose part it then moves."""
        sides = {self.hub.name: [TO], self.other: [SPEAKER], "anyone": [TO, SPEAKER]}
        if role.text not in sides:
            self.symbols.unknown(role, "side of this flow", sides)
        return sides.get(role.text, [SPEAKER])

    def step(self, edge: Edge, part: Expr, taken: Expr, text: str) -> list[Effect]:
        left = [state for state in edge.sources if state not in (START, edge.target)]
        changes: list[Effect] = [
            Change("remove", "phase", self._row(part, state).args, (), taken) for state in left
        ]
        if edge.target != START:
            changes.append(Change("add", "phase", self._row(part, edge.target).args, (), taken, text))
        return changes

    def _row(self, part: Expr, state: str) -> x.Holds:
        return x.Holds("phase", (part, Const(state, self.begun)))

    def _declare(self) -> t.Enum:
        self.begun = t.Enum(self.type.name, self.type.values[1:] or self.type.values)
        columns = Local(self.other, t.AGENT), Local("state", self.begun)
        self.symbols.stores["phase"] = Store("phase", columns, seen_by=(columns[0], self.hub))
        self.symbols.private.add("phase")
        self.symbols.used.add(self.hub.name)
        return self.begun

    def _any(self) -> tuple[str, ...]:
        return tuple(state for state in super()._any() if state != START)
