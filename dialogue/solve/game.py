"""A protocol as a game of two sides: one role, which seeks an outcome, and all the others."""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr
from dialogue.core.protocol import STUCK, Ending
from dialogue.core.search import Branch
from dialogue.core.types import Row
from dialogue.solve.moves import Mover, Offer
from dialogue.verify.stepper import State, States

ANY_OUTCOME = "complete"
Choice: TypeAlias = tuple[Mover, Row] | Literal["stop", "wait"]
Stage: TypeAlias = Literal["open", "waited", "stopped"]


class Status(NamedTuple):
    """How a state stands for the role, if the dialogue ends or stops there."""

    good: bool
    may_stop: bool
    final: bool


class Turn(Struct):
    by_role: bool
    options: list[tuple[Choice, int]]
    unlisted: frozenset[bool] = frozenset()  # the sides that may have other moves; true is the role's
    silent: frozenset[bool] = frozenset()  # those of them that have none here


class Game:
    """Positions are numbered as they are met, from 0. Endless play is a loss for the role."""

    role_must_finish = True

    def __init__(self, offer: Offer, agent: str, outcome: str) -> None:
        self.referee, self.agent, self.outcome = offer.referee, agent, outcome
        self.program, self.rules = self.referee.program, self.referee.program.rules
        self.states = States(self.program)
        self.states.referee.setting = self.referee.setting  # which has the host predicates
        self.movers = [(each, self.states.written(each.locution.effects)) for each in self._movers(offer)]
        self.keys: list[tuple[Stage, State]] = []
        self.results: list[bool | None] = []  # where it is settled, whether the role has won
        self.turns: dict[int, Turn] = {}
        self._numbers: dict[tuple[Stage, State], int] = {}
        self._statuses: list[tuple[Status, Status]] = []  # with some move left, and with none
        self._judge = self.program.search(
            [Branch((), (), ())], [], [self._status(x.FALSE), self._status(x.TRUE)]
        )
        self._number(self.states.of(self.referee))

    def turn(self, number: int) -> Turn:
        """The options at a position. With none, it is settled."""
        if (turn := self.turns.get(number)) is None:
            turn = self.turns[number] = self._turn(number)
        return turn

    def size(self, number: int) -> int:
        return sum(len(part) for part in self.keys[number][1] if isinstance(part, frozenset))

    def accepts(self, outcome: str | None) -> bool:
        return self.outcome in (outcome, ANY_OUTCOME)

    def _movers(self, offer: Offer) -> list[Mover]:
        return [Mover(each, offer) for each in self.rules.locutions.values()]

    def _turn(self, number: int) -> Turn:
        stage, state = self.keys[number]
        referee = self.states.load(state)
        moves = [(mover, row, written) for mover, written in self.movers for row in mover.rows(referee)]
        cut = frozenset(who == self.agent for mover, _ in self.movers for who in mover.cut_short(referee))
        own = [each for each in moves if each[1][0] == self.agent]
        others = [each for each in moves if each[1][0] != self.agent]
        silent = cut and cut - {row[0] == self.agent for _, row, _ in moves}
        status = self._statuses[number][not moves]
        if (result := self._settled(number, own, others)) is not None:
            self.results[number] = result
            return Turn(False, [], cut, silent)
        by_role = stage == "waited" or not others
        options = self._after(state, own if by_role else others, by_role)
        if own and not by_role:
            options.append(("wait", self._number(state, "waited")))
        if status.may_stop:
            options.append(("stop", self._number(state, "stopped")))
        return Turn(by_role, options, cut, silent)

    def _settled(self, number: int, own: "Moves", others: "Moves") -> bool | None:
        status = self._statuses[number][not (own or others)]
        return status.good if status.final or not (own or others) else None

    def _after(self, state: State, moves: "Moves", by_role: bool) -> list[tuple[Choice, int]]:
        return [((move[0], move[1]), self._number(self._made(state, *move))) for move in moves]

    def _made(self, state: State, mover: Mover, row: Row, written: list[int]) -> State:
        mover.apply(self.states.load(state), dict(zip(mover.names, row, strict=True)))
        return self.states.changed(written)

    def _number(self, state: State, stage: Stage = "open") -> int:
        number = self._numbers.setdefault((stage, state), len(self.keys))
        if number == len(self.keys):
            ((going, stuck),) = self._judge(self.states.load(state), {}, iter)
            self.keys.append((stage, state))
            self._statuses.append((going, stuck))
            self.results.append(
                going.good if stage == "stopped" or (going.final and going == stuck) else None
            )
        return number

    def _status(self, stuck: Expr) -> Expr:
        """The first ending that holds decides."""
        paid = x.all_of(*(x.negate(each.has_rows) for each in self.rules.debts))
        found: Expr = _status(False, False, False)
        for ending in reversed(self.rules.endings):
            condition = x.rewrite(ending.brief or ending.condition, lambda e: stuck if e == STUCK else None)
            here = _status(self.accepts(ending.outcome), True, ending.final)
            either = x.choose(paid, here, _status(False, False, ending.final), t.JSON)
            found = x.choose(self._holds(ending, condition), either, found, t.JSON)
        return found

    def _holds(self, ending: Ending, condition: Expr) -> Expr:
        return condition


Moves: TypeAlias = list[tuple[Mover, Row, list[int]]]


def _status(good: bool, may_stop: bool, final: bool) -> Const:
    return Const(Status(good, may_stop, final), t.JSON)
