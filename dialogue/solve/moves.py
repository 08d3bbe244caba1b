"""Every legal move of a state. What the planner cannot draw from the state takes an instance's values."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import TooLarge
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import SPEAKER, Locution, operands
from dialogue.core.search import Branch, Each, Goal, filled, solve_with_holes
from dialogue.core.types import Row, Value
from dialogue.core.values import plain
from dialogue.referee.referee import Referee
from dialogue.verify.actions import within
from dialogue.verify.instance import Instance, width
from dialogue.verify.start import from_referee
from dialogue.verify.vocabulary import Vocabulary

_MOST = 100_000  # values tried for one parameter


class Offer:
    """The values that are tried where the rules leave a parameter open."""

    def __init__(self, referee: Referee, sizes: Mapping[str, Any]) -> None:
        self.referee, self.agents = referee, referee.setting.participants or ()
        self.sizes = self._vocabulary.read_sizes(sizes) if sizes else {}
        self.limited: dict[
            str, bool
        ] = {}  # the types that have more values, and whether a size was asked for

    def values(self, type: t.Type) -> Sequence[Value]:
        if width(values := self._instance.values(type)) > _MOST:
            raise TooLarge(f"{type} has more than {_MOST:,} values to try")
        return values

    def cuts(self, type: t.Type) -> bool:
        """Whether values are left out that nobody asked to leave out."""
        base = t.base(type)
        lacking = self._instance.is_bounded(base) or (isinstance(base, t.Sort) and base != t.AGENT)
        names = []
        if lacking:
            names.append("Int" if isinstance(base, t.Ints) else str(base))
        if isinstance(t.present(type), t.SeqOf):
            names.append("Seq")
        self.limited |= {name: name in self.sizes for name in names}
        return any(name not in self.sizes for name in names)

    def any_value(self, type: t.Type) -> Value:
        return None if isinstance(type, t.Maybe) else self._instance.values(type)[0]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.referee.program.rules, from_referee(self.referee), ())

    @cached_property
    def _instance(self) -> Instance:
        return Instance(self._vocabulary, self.sizes)


class Mover:
    """One locution's moves, as rows that start with the speaker. It ignores the endings."""

    def __init__(self, locution: Locution, offer: Offer, waived: Expr | None = None) -> None:
        program = offer.referee.program
        self.locution, self.offer, self.once = locution, offer, waived is not None
        guards = (each.condition for each in locution.guards if each.rule != "ended")
        tests = [part for guard in guards for part in x.conjuncts(guard) if part != waived]
        read = x.free(*tests, *(e for each in locution.effects for e in (each.condition, *operands(each))))
        self.locals = [each for each in locution.locals if each == SPEAKER or each.name in read]
        self.names = [each.name for each in self.locals]
        legal = x.all_of(within(self.locals, {t.AGENT: offer.agents}), *tests)
        branches = solve_with_holes(self.locals, [Goal(legal)], program.rules.stores)
        self._search = program.search(list(map(self._filled, branches)), [], self.locals)
        cut = [each for each in branches if sum(offer.cuts(local.type) for local in each.open)]
        self._cut = program.search(cut, [], [SPEAKER]) if cut else None
        self.apply = program.effects(locution, self.names)

    def rows(self, referee: Referee) -> list[Row]:
        found = list(self._search(referee, {}, iter))
        return sorted(set(found), key=_order) if found[1:] else found

    def cut_short(self, referee: Referee) -> Iterator[str]:
        """The speakers who may have more moves than `rows` has."""
        return (row[0] for row in (self._cut(referee, {}, iter) if self._cut else ()))

    def move(self, row: Row) -> dict[str, Any]:
        values = dict(zip(self.names, row, strict=True))
        move = {"speaker": row[0], "locution": self.locution.name}
        for each in self.locution.parameters:
            unread = (
                self.offer.any_value(each.local.type) if each.required and each.name not in values else None
            )
            if (value := values.get(each.name, unread)) is not None:
                move[each.name] = plain(value, each.local.type)
        return move

    def _filled(self, branch: Branch) -> Branch:
        if not (whole := filled(branch, (Each(local, self._offered(local)) for local in branch.open))):
            raise DialogueError(f"{self.locution.name} has too many parameters to solve")
        return whole

    def _offered(self, local: Local) -> Const:
        return Const(tuple(self.offer.values(local.type)), t.SeqOf(local.type))


def _order(row: Row) -> str:
    """Independent of hashing, so that the same game gives the same strategy."""
    return repr([sorted(map(repr, each)) if isinstance(each, frozenset) else each for each in row])
