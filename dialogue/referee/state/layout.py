"""Where a referee keeps its state: a slot for each variable, store and index.

A store is a dict from row to None; for an obligation, to the move that opened it. Dicts keep their
order, so nothing that a user sees depends on hashing. An index maps a key to a dict of rows.

Most games have a demand that must be answered before another can be made. Such an obligation needs no
dict: one slot has its row, or None, and another has the opener.
"""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar, cast

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import Change, Rules, Store, operands
from dialogue.core.search import Branch, Scan, solve
from dialogue.core.types import Row

State = TypeVar("State")


class Opener(NamedTuple):
    """The shape of what an obligation's row maps to. Generated code builds it as a plain tuple."""

    number: int
    speaker: str
    locution: str
    time: int | None


class Layout:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.slot = {name: f"s{n}" for n, name in enumerate([*rules.variables, *rules.stores])}
        # A growing set or sequence is changed in place, so that a late move costs what an early one does.
        self.mutable: dict[str, type] = {
            each.name: set if isinstance(each.type, t.SetOf) else list
            for each in rules.variables.values()
            if each.kind == "var" and isinstance(each.type, t.SetOf | t.SeqOf)
        }
        self.single = {
            each.name: f"{self.slot[each.name]}o" for each in rules.obligations if self._is_single(each)
        }
        self._plans: dict[tuple[tuple[Local, ...], Expr], list[Branch]] = {}
        self.indexes: dict[str, dict[tuple[int, ...], str]] = {name: {} for name in rules.stores}
        for binders, body in self._searches():
            for step in (step for branch in self.plan(binders, body) for step in branch.steps):
                if isinstance(step, Scan) and self._needs_index(step):
                    known = self.indexes[step.store]
                    known.setdefault(tuple(dict(step.keys)), f"{self.slot[step.store]}i{len(known)}")

    def plan(self, binders: tuple[Local, ...], body: Expr) -> list[Branch]:
        if (binders, body) not in self._plans:
            if (branches := solve(binders, body, self.rules.stores)) is None:
                raise DialogueError(f"{self.rules.name}: a quantifier has too many cases to search; split it")
            self._plans[binders, body] = branches
        return self._plans[binders, body]

    def slots_of(self, store: str) -> list[str]:
        more = [self.single[store]] if store in self.single else self.indexes[store].values()
        return [self.slot[store], *more]

    def rows(self, state: Any, store: str) -> dict[Row, Any]:
        held = getattr(state, self.slot[store])
        if store in self.single:
            return {held: getattr(state, self.single[store])} if held else {}
        return cast(dict[Row, Any], held)

    def fill(self, state: Any, store: str, rows: dict[Row, Any]) -> None:
        if store in self.single:
            if len(rows) > 1:
                raise DialogueError(f"only one {store} can be open at a time")
            for slot, value in zip(self.slots_of(store), next(iter(rows.items()), (None, None)), strict=True):
                setattr(state, slot, value)
            return
        setattr(state, self.slot[store], rows)
        for columns, slot in self.indexes[store].items():
            index: dict[Any, dict[Row, None]] = {}
            for row in rows:
                index.setdefault(itemgetter(*columns)(row), {})[row] = None
            setattr(state, slot, index)

    def copy(self, state: State) -> State:
        """Shares only what no move changes."""
        twin = object.__new__(type(state))
        self.adopt(twin, state)
        for name, container in self.mutable.items():
            setattr(twin, self.slot[name], container(getattr(state, self.slot[name])))
        for name in (each.name for each in self.rules.stores.values() if each.kind != "fact"):
            self.fill(twin, name, dict(self.rows(state, name)))
        return twin

    def adopt(self, state: Any, other: Any) -> None:
        for slot in (*type(other).__slots__, "move_count", "members", "setting"):
            setattr(state, slot, getattr(other, slot))

    def _is_single(self, store: Store) -> bool:
        """Every row is owed at once, and a move that opens one opens only that, and answers nothing."""
        if x.any_of(*(each.condition for each in store.timings if each.kind == "at once")) != x.TRUE:
            return False
        for locution in self.rules.locutions.values():
            changes = (each for each in locution.effects if isinstance(each, Change))
            opens = [each for each in changes if each.kind == "add" and each.store == store.name]
            waits = {
                isinstance(g.condition, x.Not) for g in locution.guards if g.owed and g.owed[0] == store.name
            }
            if opens and (len(opens) > 1 or opens[0].binders or waits != {True}):
                return False
        return True

    def _needs_index(self, scan: Scan) -> bool:
        return bool(scan.keys) and scan.store not in self.single

    def _searches(self) -> Iterator[tuple[tuple[Local, ...], Expr]]:
        roots: list[Expr] = [ending.condition for ending in self.rules.endings]
        for locution in self.rules.locutions.values():
            roots += [guard.condition for guard in locution.guards]
            roots += [parameter.default for parameter in locution.parameters if parameter.default]
            for effect in locution.effects:
                roots += [effect.condition, *operands(effect)]
                if isinstance(effect, Change) and effect.binders:
                    yield effect.binders, effect.condition
        for node in x.walk(*roots):
            if isinstance(node, x.Exists | x.Count | x.Collect):
                yield node.binders, node.body
