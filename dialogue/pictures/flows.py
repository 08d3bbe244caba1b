"""A protocol that has a `flow`, as its state machine."""

from collections.abc import Iterator

from dialogue.core import expressions as x
from dialogue.core import flow
from dialogue.core.names import listed
from dialogue.core.protocol import BUILT_IN_RULES, Assign, Locution, Rules
from dialogue.core.types import BOOL, Type
from dialogue.pictures.model import Edge, Graph, Node, Shape

PHASE = "phase"
_MANY = 4  # sources of one arrow


def machine(rules: Rules, written: flow.Graph) -> Graph:
    graph = Graph(rules.name + (f": the part of each {written.other}" if written.other else ""))
    for state in written.states:
        rest = _rest(rules, written, state)
        shape: Shape = "start" if state == written.states[0] else rest
        graph.nodes[state] = Node((state, "(may stop)") if rest == "stop" else (state,), shape)
    own = {name: _rule_names(each) for name, each in rules.locutions.items()}
    common = [rule for rule in next(iter(own.values())) if all(rule in each for each in own.values())]
    for arrow in written.arrows:
        elsewhere = {r for each in written.arrows if each.locution == arrow.locution for r in each.rules}
        named = [r for r in own[arrow.locution] if r in arrow.rules or r not in (*elsewhere, *common)]
        label = f"{arrow.role}: {arrow.locution}"
        if named:
            label += f" ({', '.join(named)})"
        if arrow.from_any or len(arrow.sources) >= _MANY:  # one arrow, or these would hide the rest
            sources = _any_of(arrow.sources, written)
            graph.nodes[sources] = Node((sources,), "aside")
            graph.edges.append(Edge(sources, arrow.target, (label,), dashed=True))
        else:
            graph.edges += (Edge(source, arrow.target, (label,)) for source in arrow.sources)
        graph.edges += _detours(rules, arrow, label)
    if common:
        graph.notes.append(f"Every move is held to {listed(common, 'and')}.")
    if free := [name for name in own if all(arrow.locution != name for arrow in written.arrows)]:
        graph.notes.append(f"Not tied to a state: {listed(free, 'and')}.")
    return graph


def _rule_names(locution: Locution) -> list[str]:
    guards = (each for each in locution.guards if not each.owed and each.rule not in BUILT_IN_RULES)
    return list(dict.fromkeys(each.rule for each in guards))


def _rest(rules: Rules, written: flow.Graph, state: str) -> Shape:
    """An ending outside the flow counts too, if the state alone decides it."""
    endings = (e for e in rules.endings if e.condition != x.TRUE and _at(e.condition, state) == x.TRUE)
    finals = [each.final for each in endings]
    if state in written.ends or any(finals):
        return "end"
    return "stop" if state in written.stops or finals else "plain"


def _at(condition: x.Expr, state: str) -> x.Expr:
    return x.rewrite(condition, lambda e: x.Const(state, e.type) if e == x.Var(PHASE, e.type) else None)


def _any_of(sources: tuple[str, ...], written: flow.Graph) -> str:
    others = [state for state in written.states if state not in sources]
    if len(sources) <= len(others):
        return f"from {listed(sources)}"
    return f"from any state but {listed(others)}" if others else "from any state"


def _detours(rules: Rules, arrow: flow.Arrow, label: str) -> Iterator[Edge]:
    """Where `set phase` overrules the arrow's target."""
    for effect in rules.locutions[arrow.locution].effects:
        if isinstance(effect, Assign) and effect.variable == PHASE and effect.is_stated:
            text = f"{label} if {effect.condition_text}" if effect.condition_text else label
            for source in (each for each in arrow.sources if _at(effect.condition, each) != x.FALSE):
                targets = dict.fromkeys(_states_in(_at(effect.value, source), rules.variables[PHASE].type))
                yield from (Edge(source, target, (text,), dashed=True) for target in targets)


def _states_in(value: x.Expr, phase_type: Type) -> Iterator[str]:
    """The states that an expression may come to. Those that its conditions only test for are left out."""
    if isinstance(value, x.Const) and value.type == phase_type:
        yield value.value
    elif value.type != BOOL:
        for part in x.children(value):
            yield from _states_in(part, phase_type)
