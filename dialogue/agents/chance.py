"""Random legal moves, quickly: the planner joins the guards, and holes take an instance's values."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import prod
from random import Random
from typing import Any

from dialogue.agents.view import Move
from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import MOVE_TIME, Locution
from dialogue.core.search import Branch, Each, Goal, filled, solve_with_holes
from dialogue.core.types import Row, Value
from dialogue.core.values import plain
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.verify import samples
from dialogue.verify.actions import Action
from dialogue.verify.instance import Instance, width
from dialogue.verify.start import Start, agents_needed
from dialogue.verify.vocabulary import Vocabulary

_SIZE, _MARGIN = 3, 20
_MOST = 64  # values of one type
_COMBINATIONS = 5_000  # of one locution's holes
_CHOICES = 100_000  # moves of one locution, past which the rest are not looked at
_REMEMBERED = 100_000  # moves of one locution


class Values:
    """A few values of each type: those of the sizes asked for, and otherwise three of a sort."""

    def __init__(self, program: Program, start: Start, sizes: Mapping[str, Any], random: Random) -> None:
        self.vocabulary = words = Vocabulary(program.rules, start, ())
        locals = (local for each in program.rules.locutions.values() for local in each.locals)
        sorts = [base for local in locals if isinstance(base := t.base(local.type), t.Sort)]
        least = words.smallest()
        usual = {str(sort): max(_SIZE, least.get(str(sort), 0)) for sort in sorts} | {"Seq": 2, "Term": _SIZE}
        if start.participants or agents_needed(program.rules) > 1:
            usual["Agent"] = least["Agent"]
        self.asked = words.read_sizes(sizes)
        self.instance, self.random = Instance(words, usual | self.asked, _MARGIN), random
        self.agents = list(start.participants or self.instance.values(t.AGENT))
        self._chosen: dict[t.Type, Sequence[Value]] = {t.AGENT: self.agents}

    def of(self, type: t.Type) -> Sequence[Value]:
        if isinstance(type, t.Maybe):
            return [None, *self.of(type.item)]
        if type not in self._chosen:
            self._chosen[type] = self._some(type)
        return self._chosen[type]

    def offered(self, but: t.Type) -> dict[t.Type, list[Any]]:
        """The values of each type that a move may have, as JSON data."""
        locals = (local for each in self.instance.rules.locutions.values() for local in each.locals)
        types = dict.fromkeys(t.present(each.type) for each in locals)
        return {type: [plain(each, type) for each in self.of(type)] for type in types if type != but}

    def by_name(self, but: t.Type) -> dict[str, list[Any]]:
        """The same by the types' names, as a `RandomPlayer` takes them."""
        return {str(type): values for type, values in self.offered(but).items()}

    def _some(self, type: t.Type) -> Sequence[Value]:
        if item := t.item_of(type):
            lists = ([self.random.choice(self.of(item)) for _ in range(n % 4)] for n in range(16))
            return list(dict.fromkeys(map(frozenset if isinstance(type, t.SetOf) else tuple, lists)))
        values = self.instance.values(type)
        if not isinstance(type, t.Ints):
            return values
        numbers = self.vocabulary.numbers
        near = [each for each in samples.around(numbers, 1) if each in values]
        if width(values) > _MOST:
            low, high = min([values[0], *near]), max([values[-1], *near])
            values = sorted({*near, *(self.random.randint(low, high) for _ in range(_MOST))})
        natural = [each for each in values if each >= 0]
        return values if "Int" in self.asked or min(numbers) < 0 or not natural else natural


class Chooser:
    """The legal moves of one locution, as rows of values."""

    def __init__(self, program: Program, locution: Locution, action: Action, values: Values) -> None:
        self.locution, self.values = locution, values
        implicit = {each.name for each in locution.parameters if each.implicit}
        self.locals = [each for each in locution.locals if each in action.locals or each.name not in implicit]
        self.has_asides = locution.aside != x.FALSE
        self.has_id = any(each.name == "id" for each in self.locals)
        # The search takes the host to be willing, and knows nothing of deadlines.
        self.is_doubtful = action.possible != action.sure or MOVE_TIME in self.locals
        unknown = [each for each in self.locals if each.name != "id"]
        cases = _cases(program, locution, action.possible)
        branches = [
            b for case in cases for b in solve_with_holes(unknown, [Goal(case)], program.rules.stores)
        ]
        self._search = program.search(list(map(self._filled, branches)), ["id"] * self.has_id, self.locals)
        self._moves: dict[Row, Move] = {}

    def rows(self, referee: Referee, known: Mapping[str, Value]) -> list[Row]:
        """The moves that are legal now, or the first of very many."""
        return list(islice(self._search(referee, known, iter), _CHOICES))

    def move(self, row: Row) -> Move:
        if (move := self._moves.get(row)) is None:
            fields = {
                e.name: plain(v, e.type) for e, v in zip(self.locals, row, strict=True) if v is not None
            }
            move = {"speaker": row[0], "locution": self.locution.name, **fields}
            if len(self._moves) < _REMEMBERED:
                self._moves[row] = move
        return move

    def any_move(self, random: Random, id: str) -> Move:
        """Well formed, but legal or not."""
        values = (id if e.name == "id" else random.choice(self.values.of(e.type)) for e in self.locals)
        return self.move(tuple(values))

    def _filled(self, branch: Branch) -> Branch:
        if not (whole := filled(branch, self._holes(branch.open))):
            raise DialogueError(f"{self.locution.name} has too many parameters to simulate")
        return whole

    def _holes(self, locals: Sequence[Local]) -> Iterator[Each]:
        domains = [list(self.values.of(each.type)) for each in locals]
        while prod(map(len, domains)) > _COMBINATIONS:
            (longest := max(domains, key=len)).pop(self.values.random.randrange(len(longest)))
        for local, domain in zip(locals, domains, strict=True):
            yield Each(local, Const(tuple(domain), t.SeqOf(local.type)))


def _cases(program: Program, locution: Locution, legal: Expr) -> list[Expr]:
    """With a demand open, and with none: each is far simpler to search than the two together."""
    if not (demands := list(program.layout.single)):
        return [legal]
    demand = program.rules.stores[demands[0]]
    none = x.rewrite(legal, lambda e: x.FALSE if isinstance(e, x.Holds) and e.store == demand.name else None)
    waits = (each.condition for each in locution.guards if each.owed and each.owed[0] == demand.name)
    answers = x.any_of(*(part for wait in waits for part in x.disjuncts(wait)[:-1]))
    return [x.all_of(x.negate(demand.has_rows), none), x.all_of(demand.has_rows, answers, legal)]
