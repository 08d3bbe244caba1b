"""A protocol without a `flow`, as a reply graph: whose effects write what whose guards need."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.names import listed
from dialogue.core.protocol import Assign, Change, Locution, Rules
from dialogue.pictures.model import Edge, Graph, Node

_BOOKKEEPING = ("ended", "role", "turn", "bounds", "id")
_MOST = 100  # locutions; their links grow as the square
_NEEDY, _ARROWS = 5, 12  # a need that so many moves share, or that takes so many arrows, is said in words


class Link(NamedTuple):
    source: str
    target: str
    rule: str
    answers: bool


def graph(rules: Rules) -> Graph:
    found = Graph(f"{rules.name}: which move may follow which")
    if len(rules.locutions) > _MOST:
        found.notes.append(f"Summarised: only the first {_MOST} of {len(rules.locutions):,} locutions.")
        rules = replace(rules, locutions=dict(islice(rules.locutions.items(), _MOST)))
    links = list(dict.fromkeys(_links(rules)))
    if any(link.answers for link in links):
        found.notes.append("Solid: calls for that answer.")
    if not all(link.answers for link in links):
        found.notes.append("Dashed: provides what that rule needs.")
    links = _without_widespread(links, found.notes)
    # Locutions with the same links share a box.
    ties: dict[str, set[object]] = {name: set() for name in rules.locutions}
    for link in links:
        ties[link.source].add(link._replace(source=""))
        ties[link.target].add(link._replace(target=""))
    box = {name: frozenset(each) for name, each in ties.items()}
    for name, locution in rules.locutions.items():
        earlier = found.nodes.get(box[name], Node(()))
        found.nodes[box[name]] = Node((*earlier.label, _named(locution, rules)))
    pairs: dict[tuple[object, object], list[Link]] = {}
    for link in links:
        pairs.setdefault((box[link.source], box[link.target]), []).append(link)
    for (source, target), group in pairs.items():
        label = ", ".join(dict.fromkeys(each.rule for each in group))
        if source == target:  # other arrows would cross the label of a loop
            found.nodes[source] = Node((*found.nodes[source].label, f"(after itself: {label})"))
        else:
            found.edges.append(Edge(source, target, (label,), not any(each.answers for each in group)))
    return found


def _named(locution: Locution, rules: Rules) -> str:
    taken = {each.variable for each in locution.effects if isinstance(each, Assign)}
    roles = [role for role in rules.roles if role in taken]
    by = f"{listed(roles)}: " if 0 < len(roles) < len(rules.roles) else ""
    permits = (f" ({each.rule}: {each.text})" for each in locution.guards if each.is_permission)
    return by + locution.name + "".join(permits)


def _links(rules: Rules) -> Iterator[Link]:
    writers: dict[str, list[tuple[str, tuple[x.Expr, ...]]]] = {}
    for name, locution in rules.locutions.items():
        for effect in locution.effects:
            if isinstance(effect, Change):
                if effect.kind == "add":
                    writers.setdefault(effect.store, []).append((name, effect.args))
            elif effect.value not in (x.FALSE, rules.variables[effect.variable].start) and effect.text:
                writers.setdefault(effect.variable, []).append((name, ()))
    writers.pop("turn", None)

    def providers(part: str, wanted: tuple[x.Expr, ...]) -> Iterator[str]:
        for name, args in writers.get(part, ()):
            if all(x.equal(one, other) != x.FALSE for one, other in zip(args, wanted, strict=False)):
                yield name

    for name, locution in rules.locutions.items():
        changes = [each for each in locution.effects if isinstance(each, Change)]
        for met in (each for each in changes if each.kind == "meet"):
            for rule in [timing.rule for timing in rules.stores[met.store].timings] or [met.store]:
                yield from (Link(source, name, rule, True) for source in providers(met.store, met.args))
        released = {
            e.store for e in changes if e.kind != "add" and rules.stores[e.store].kind == "obligation"
        }
        for guard in locution.guards:
            # The guard by which an outer move waits for an embedded dialogue has no one provider.
            waits = guard.rule == "embedded" and not isinstance(guard.condition, x.Var)
            if not (guard.owed or waits or guard.rule in _BOOKKEEPING):
                for part, args in _needs(guard.condition):
                    yield from (Link(s, name, guard.rule, part in released) for s in providers(part, args))


def _needs(expr: x.Expr, wanted: bool = True) -> Iterator[tuple[str, tuple[x.Expr, ...]]]:
    """The rows and variables whose being there helps to make the condition `wanted`."""
    match expr:
        case x.Not(operand):
            yield from _needs(operand, not wanted)
        case x.Op("==", (value, x.Const(None))):
            yield from _needs(value, not wanted)
        case x.Op("<" | "<=", (less, more)):
            yield from (*_needs(less, not wanted), *_needs(more, wanted))
        case x.Var(name) if wanted:
            yield name, ()
        case _:
            if wanted and isinstance(expr, x.Holds):
                yield expr.store, expr.args
            yield from (each for child in x.children(expr) for each in _needs(child, wanted))


def _without_widespread(links: list[Link], notes: list[str]) -> list[Link]:
    sources: dict[tuple[str, str], list[str]] = {}
    for link in (each for each in links if not each.answers):
        sources.setdefault((link.rule, link.target), []).append(link.source)
    targets: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (rule, target), found in sources.items():
        targets.setdefault((rule, tuple(found)), []).append(target)
    said: set[Link] = set()
    for (rule, providers), needy in targets.items():
        if len(needy) >= _NEEDY or len(needy) * len(providers) >= _ARROWS:
            who = listed(needy, "and") if len(needy) <= _NEEDY else f"{len(needy)} moves"
            notes.append(f"Not drawn: the rule {rule} of {who} depends on {listed(providers)}.")
            said.update(Link(source, target, rule, False) for source in providers for target in needy)
    return [each for each in links if each not in said]
