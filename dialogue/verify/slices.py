"""A protocol without the state that nothing reads.

It has the same legal dialogues, and the conditions given have the same truth in them. But a counter or a log
that only grows no longer makes every state a new one, so a loop can show. And a column that is only kept for
people, such as when an answer is due, no longer needs bounds.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import Change, Effect, Rules, operands, target

Column = tuple[str, int]  # a store, and a place in its rows


class Slice(NamedTuple):
    dropped: frozenset[str]  # stores and variables that no longer change
    blanked: frozenset[Column]  # columns that get the same value in every row

    def __bool__(self) -> bool:
        return bool(self.dropped or self.blanked)

    def exact(self, rules: Rules) -> frozenset[str]:
        """The stores and variables that are just as in the whole protocol."""
        altered = self.dropped | {store for store, _ in self.blanked}
        return frozenset([*rules.stores, *rules.variables]) - altered

    def of(self, rules: Rules) -> Rules:
        locutions = {
            name: replace(each, effects=tuple(self._effects(each.effects, rules)))
            for name, each in rules.locutions.items()
        }
        return replace(rules, locutions=locutions)

    def _effects(self, effects: Sequence[Effect], rules: Rules) -> Iterator[Effect]:
        for effect in (each for each in effects if target(each) not in self.dropped):
            if isinstance(effect, Change) and effect.kind == "add":
                columns = rules.stores[effect.store].columns
                args = [
                    _blank(column.type) or arg if (effect.store, place) in self.blanked else arg
                    for place, (arg, column) in enumerate(zip(effect.args, columns, strict=True))
                ]
                effect = replace(effect, args=tuple(args))
            yield effect


WHOLE = Slice(frozenset(), frozenset())


def for_conditions(rules: Rules, conditions: Sequence[Expr]) -> Slice:
    """Keeps whatever a guard or one of the conditions depends on, however indirectly."""
    guards = [guard.condition for each in rules.locutions.values() for guard in each.guards]
    tests = [*guards, *conditions]
    columns = {
        (store.name, place)
        for store in rules.stores.values()
        for place, column in enumerate(store.columns)
        if store.kind != "fact" and _blank(column.type)
    }
    read = {column for each in tests for column in _columns_read(each, rules)}
    read |= {column for each in rules.effects() for column in _columns_read_by(each, rules)}
    blanked = Slice(frozenset(), frozenset(columns - read))
    kept = _dependencies(blanked.of(rules), x.reads(*tests))
    dropped = frozenset(map(target, rules.effects())) - kept
    return Slice(dropped, frozenset(each for each in blanked.blanked if each[0] in kept))


def _dependencies(rules: Rules, names: set[str]) -> set[str]:
    while True:
        effects = (each for each in rules.effects() if target(each) in names)
        more = x.reads(*(part for each in effects for part in (each.condition, *operands(each))))
        if more <= names:
            return names
        names = names | more


def _columns_read(expr: Expr, rules: Rules, wildcards: frozenset[Local] = frozenset()) -> Iterator[Column]:
    """A column is not read by a variable that may be anything, and is used nowhere else."""
    if isinstance(expr, x.Holds):
        for place, (arg, column) in enumerate(zip(expr.args, rules.stores[expr.store].columns, strict=True)):
            if arg not in wildcards or arg.type != column.type:
                yield expr.store, place
        wildcards = frozenset()
    elif isinstance(expr, x.Exists):
        wildcards = wildcards - set(expr.binders) | _used_once(expr.binders, expr.body)
    elif not isinstance(expr, x.And | x.Or):
        wildcards = frozenset()  # `exists n: not owes(a, n)` does tell one row from another
    for child in x.children(expr):
        yield from _columns_read(child, rules, wildcards)


def _columns_read_by(effect: Effect, rules: Rules) -> Iterator[Column]:
    wildcards = frozenset[Local]()
    if isinstance(effect, Change):
        # `remove owes(a, _)` goes through the rows, and removes each whatever that column holds.
        row = x.Holds(effect.store, effect.args)
        removes_any = effect.kind != "add" and row in x.conjuncts(effect.condition)
        wildcards = _used_once(effect.binders, effect.condition, *([] if removes_any else effect.args))
        if effect.kind != "add":
            yield from _columns_read(row, rules, wildcards if removes_any else frozenset())
    yield from _columns_read(effect.condition, rules, wildcards)
    for operand in operands(effect):
        yield from _columns_read(operand, rules)


def _used_once(binders: Sequence[Local], *body: Expr) -> frozenset[Local]:
    uses = Counter(node for node in x.walk(*body) if isinstance(node, Local))
    return frozenset(each for each in binders if uses[each] == 1)


def _blank(type: t.Type) -> Const | None:
    """A value for a column of a type that has no end."""
    base = t.base(type)
    if isinstance(base, t.Ints) and None in (base.low, base.high):
        value: t.Value = base.low if base.low is not None else min(base.high or 0, 0)
    elif base in (t.TIME, t.DURATION):
        value = 0
    elif base in (t.TERM, t.MOVE, t.JSON):
        value = "0"
    else:
        return None
    if t.item_of(type):
        value = frozenset() if isinstance(t.present(type), t.SetOf) else ()
    return Const(None if isinstance(type, t.Maybe) else value, type)
