"""The `flow` form: a reply graph, whose current state is the variable `phase`."""

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Var
from dialogue.core.flow import Arrow, Graph
from dialogue.core.limits import EDGES
from dialogue.core.names import fold
from dialogue.core.protocol import Variable
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols

_WILD = {"any", "any-end"}


class Edge(Struct):
    sources: tuple[str, ...]
    target: str
    role: s.Name
    locution: s.Name
    parameters: s.Parameters | None
    clauses: list[s.Clause]
    from_any: bool


class Flow:
    other: str | None = None

    def __init__(self, symbols: Symbols, declarations: list[s.Declaration], *start: str) -> None:
        self.symbols = symbols
        self.endings: list[s.Ending] = []
        blocks = s.only(s.Flow, declarations)
        lines = self._lines(blocks)
        nodes = [state for edge, _ in lines for state in (*edge.sources, edge.target)]
        self.states = {node.text: node for node in reversed(nodes) if node.text not in _WILD}
        self.type = t.Enum(
            "Phase", tuple(dict.fromkeys([*start, *(n.text for n in nodes if n.text not in _WILD)]))
        )
        self.phase = Var("phase", self.type)
        self.final = {
            name.text for line in self.endings if line.word == "end" and not line.test for name in line.names
        }
        self.ending_states = {name.text for line in self.endings for name in line.names}
        reach = sum(len(self.states) if state.text in _WILD else 1 for state in nodes) - len(lines)
        if reach > EDGES:
            cause = f"a flow may have at most {EDGES:,} edges, with one from each state for `any`"
            symbols.error(blocks[0], "limit", cause, "Keep the position in a variable or a store.")
            symbols.broken.add(s.ANY_NAME)
            lines = lines[:1]
        self.edges = sorted((self._edge(*line) for line in lines), key=lambda edge: edge.from_any)
        self._check_choices()
        if self.states and symbols.declare(blocks[0], "state of the flow", "phase"):
            type = self._declare()
            if symbols.declare(blocks[0], "type of the flow's states", "Phase"):
                symbols.types["Phase"] = type
        elif blocks and not self.states and not symbols.broken:
            hint = "Add one, indented: `start -> asked  client: ask`."
            symbols.error(blocks[0], "flow", "this flow has no edge", hint)

    def at(self, states: tuple[str, ...]) -> Expr:
        return x.any_of(*(x.equal(self.phase, Const(state, self.type)) for state in states))

    @property
    def at_rest(self) -> Expr:
        """What the flow asks of any point where the dialogue stops."""
        return x.TRUE

    def graph(self) -> Graph | None:
        arrows = tuple(
            Arrow(e.sources, e.target, e.role.text, e.locution.text, _guard_names(e), e.from_any)
            for e in self.edges
        )
        stops = frozenset(self.ending_states - self.final)
        return Graph(self.type.values, arrows, frozenset(self.final), stops, self.other) if arrows else None

    def check_paths(self, also_entered: set[str] | None) -> None:
        """Finds misspelt states. `also_entered` has those that `set phase` leads to, or is None for any."""
        if not self.states or self.symbols.broken:
            return
        entered = {self.type.values[0], *(edge.target for edge in self.edges), *(also_entered or ())}
        left = {state for edge in self.edges for state in edge.sources} | self.ending_states
        for state, node in self.states.items():
            if state not in entered and also_entered is not None:
                self.symbols.diagnostics.unknown(node.place, "reachable state", state, sorted(entered))
            elif state not in left and self.endings:
                hint = f"Give it an edge, or write `end {state}`."
                self.symbols.diagnostics.warning(node.place, "dead-end", f"no edge leaves {state}", hint)

    def _declare(self) -> t.Enum:
        self.symbols.variables["phase"] = Variable("phase", self.type, Const(self.type.values[0], self.type))
        return self.type

    def _any(self) -> tuple[str, ...]:
        return tuple(state for state in self.type.values if state not in self.final)

    def _lines(self, blocks: list[s.Flow]) -> list[tuple[s.Edge, list[s.Clause]]]:
        """Each edge with its clauses: those on its own line and those on the lines below it."""
        lines: list[tuple[s.Edge, list[s.Clause]]] = []
        for block in blocks:
            clauses: list[s.Clause] | None = None
            for clause in block.clauses:
                if isinstance(clause, s.Edge):
                    clauses = list(clause.actions)
                    lines.append((clause, clauses))
                elif isinstance(clause, s.Ending):
                    self.endings.append(clause)
                    clauses = None
                elif clauses is not None:
                    clauses.append(clause)
                elif not self.symbols.broken:
                    self.symbols.error(clause, "misplaced", "this belongs to no edge", "Put it below one.")
        return lines

    def _edge(self, edge: s.Edge, clauses: list[s.Clause]) -> Edge:
        target = edge.target
        states = tuple(source.text for source in edge.sources)
        if target.text in _WILD:
            self.symbols.error(target, "flow", "an edge leads to one state", "Name it.")
        for source in edge.sources:
            if source.text == "any-end" and type(self) is Flow:
                hint = "It is for `flow between`, where only a part ends. Here, write `stop` for such states."
                self.symbols.error(source, "flow", "nothing can follow the end of a dialogue", hint)
            if source.text in self.final:
                hint = f"Write `stop {source.text}` if the dialogue may either stop there or go on."
                self.symbols.error(source, "flow", f"nothing can follow the end {source.text}", hint)
        ends = (state for state in self.type.values if state in self.final and state != target.text)
        from_any = not _WILD.isdisjoint(states)
        meant = {"any": self._any(), "any-end": tuple(ends)} if from_any else {}
        named = tuple(dict.fromkeys(each for state in states for each in meant.get(state, (state,))))
        return Edge(named, target.text, edge.role, edge.locution, edge.parameters, clauses, from_any)

    def _check_choices(self) -> None:
        seen: dict[tuple[bool, str, str], set[str]] = {}
        for edge in self.edges:
            for source in dict.fromkeys(edge.sources):
                roles = seen.setdefault((edge.from_any, source, fold(edge.locution.text)), set())
                if edge.role.text in roles or "anyone" in roles:
                    cause = f"an earlier edge already takes {edge.locution.text} from {source}"
                    hint = "Keep one, and choose with `set phase = STATE if CONDITION`."
                    self.symbols.error(edge.locution, "flow", cause, hint)
                roles.add(edge.role.text)


def _guard_names(edge: Edge) -> tuple[str, ...]:
    return tuple(dict.fromkeys(guard.rule.text for guard in s.only(s.Guard, edge.clauses)))
