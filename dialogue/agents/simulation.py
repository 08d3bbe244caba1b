"""Many random dialogues, and a summary of them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from operator import itemgetter
from random import Random
from typing import Any, cast

from msgspec import Struct, field
from msgspec.structs import replace

from dialogue.agents.chance import Chooser, Values
from dialogue.agents.players import RandomPlayer
from dialogue.agents.runtime import Runtime
from dialogue.agents.view import Move, View
from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Expr
from dialogue.core.options import option
from dialogue.core.protocol import MOVE_TIME, Guard, Locution, Rules
from dialogue.core.times import read_time, write_time
from dialogue.core.types import Row
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Predicate, Setting
from dialogue.referee.verdict import Status
from dialogue.verify.start import from_referee

_OVERRUN = 10  # times the usual length, at which a dialogue that will not stop is cut off
_ASIDES = 0.03  # how often an aside is taken when it comes up, or nearly every dialogue would end in one
_EXPLORING = 0.5  # the share of dialogues that take them often, while some rule is unexercised
_ATTEMPTS = 30  # at a move that is illegal, or that the host allows
_LOCUTION = itemgetter("locution")


class Summary(Struct):
    protocol: str
    lengths: Counter[int] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)
    locutions: Counter[str] = field(default_factory=Counter)
    transitions: Counter[str] = field(default_factory=Counter)
    planted: Counter[str] = field(default_factory=Counter)
    exercised: list[str] = []
    unexercised: list[str] = []


class Simulation:
    """Iterate for each dialogue's moves. The summary is of those so far."""

    def __init__(
        self,
        program: Program,
        given: Mapping[str, Any],
        sizes: Mapping[str, Any],
        runs: int,
        seed: int,
        length: int,
        plant: float,
        agents: bool,
    ) -> None:
        rules = program.rules
        if runs < 1 or length < 1 or not 0 <= plant <= 1:
            raise DialogueError("runs and length are at least 1, and plant is a share from 0 to 1")
        if agents and not rules.machine:
            raise DialogueError(f"{rules.name} declares no mechanisms, so leave out {option('agents')}")
        self.program, self.runs, self.length, self.plant, self.agents = program, runs, length, plant, agents
        self.random = Random(seed)
        self._planting = Random(f"plant {seed}")  # apart, so that planting leaves the legal moves the same
        self._failures: list[str] = []
        hosts = Setting(program, **given, without_hosts=True).hosts
        given = {**given, "hosts": {name: self._watched(name, each) for name, each in hosts.items()}}
        self.setting = Setting(program, **given, without_hosts=True)
        self.values = Values(program, from_referee(program.referee(self.setting)), sizes, self.random)
        self._seated = Setting(program, **{**given, "participants": self.values.agents}, without_hosts=True)
        actions = self.values.vocabulary.actions
        self._choosers = [Chooser(program, rules.locutions[each.name], each, self.values) for each in actions]
        paying = {name for store in rules.debts for name in store.met_by}
        self._payers = [each for each in self._choosers if each.locution.name in paying]
        self._has_ids = any(each.has_id for each in self._choosers)
        self._has_asides = any(each.has_asides for each in self._choosers)
        # If some moves need a time, all have one, or `check` could not judge the deadlines.
        is_timed = any(MOVE_TIME in each.locals for each in self._choosers)
        self._start_time = min(cast("Sequence[int]", self.values.of(t.TIME))) if is_timed else None
        self._clock = self._start_time
        # The improviser invents its own numbers, within what each hole allows.
        offered = self.values.offered(but=t.INT)
        others = {str(type): values for type, values in offered.items() if not _is_range(t.base(type))}
        self._improviser = RandomPlayer(seed, others)
        self._untested = {name: _tests(rules, each) for name, each in rules.locutions.items()}
        self._summary = Summary(rules.name)

    @property
    def summary(self) -> Summary:
        rules, summary = self.program.rules, self._summary
        transitions = rules.machine.transitions if rules.machine and self.agents else ()
        names = rules.rule_names() + [each.name for each in transitions]
        used = {*summary.exercised, *summary.planted, *summary.transitions}
        return replace(
            summary,
            exercised=[n for n in names if n in used],
            unexercised=[n for n in names if n not in used],
        )

    def __iter__(self) -> Iterator[list[Move]]:
        for number in range(1, self.runs + 1):
            referee, name = self.program.referee(self.setting), f"run-{number}"
            wanted = 1 + int(self.random.random() * (2 * self.length - 1))
            moves = (self._played if self.agents else self._chosen)(referee, name, wanted)
            if self._failures:
                raise DialogueError(self._failures[0])
            ending = referee.ending()
            if ending and ending.final and "ended" not in self._summary.exercised:
                self._summary.exercised.append("ended")
            self._summary.lengths[len(moves)] += 1
            unfinished = "cut off" if len(moves) >= _OVERRUN * self.length else "no move found"
            self._summary.outcomes[(ending.outcome or "complete") if ending else unfinished] += 1
            self._summary.locutions.update(map(_LOCUTION, moves))
            yield self._planted(moves) if self.plant else moves

    def _chosen(self, referee: Referee, name: str, wanted: int) -> list[Move]:
        """A locution at random, and then one of its legal moves. The loop that every move goes through."""
        moves: list[Move] = []
        random, untested, known = self.random.random, self._untested, {"id": "m1"}
        choosers, left = list(self._choosers), len(self._choosers)
        self._clock = self._start_time
        asides = _ASIDES
        if self._has_asides and any(untested.values()) and random() < _EXPLORING:
            asides = 0.5  # some rules have a say only after one
        while True:
            if self._has_ids:
                known["id"] = f"m{len(moves) + 1}"
            move = self._paying(referee, known) if len(moves) >= wanted else None
            rare = None
            while left and not move:
                chooser = choosers[place := int(random() * left)]
                rows = chooser.rows(referee, known)
                if rows and not chooser.is_doubtful and self._clock is None:
                    move = chooser.move(rows[int(random() * len(rows))])
                elif not (rows and (move := self._confirmed(referee, chooser, rows))):
                    left -= 1
                    choosers[place], choosers[left] = choosers[left], chooser
                if move and chooser.has_asides and random() > asides and self._is_aside(referee, move):
                    move, rare, left = None, move, left - 1
                    choosers[place], choosers[left] = choosers[left], chooser
            if rare and not move and referee.ending():
                return moves
            if not (move := move or rare or self._improvised(referee)):
                return moves
            if untested[move["locution"]]:
                self._exercise(referee, move)
            referee.submit(move)
            moves.append({"conversation": name, **move})
            if len(moves) >= wanted and (referee.ending() or len(moves) >= _OVERRUN * self.length):
                return moves
            left = len(choosers)

    def _paying(self, referee: Referee, known: dict[str, str]) -> Move | None:
        """Once a dialogue is long enough, what is owed comes first."""
        for chooser in self.random.sample(self._payers, len(self._payers)):
            move = self._confirmed(referee, chooser, chooser.rows(referee, known))
            if move and not (chooser.has_asides and self._is_aside(referee, move)):
                return move
        return None

    def _is_aside(self, referee: Referee, move: Move) -> bool:
        locution, values = referee.read_move(move)
        return bool(self.program.evaluate(locution.aside, referee, values))

    def _confirmed(self, referee: Referee, chooser: Chooser, rows: list[Row]) -> Move | None:
        """One of the moves that the host allows and that is on time, and not earlier than the last."""
        for row in self.random.sample(rows, min(len(rows), _ATTEMPTS)):
            if move := self._timed_if_legal(referee, chooser.move(row)):
                return move
        return None

    def _timed_if_legal(self, referee: Referee, move: Move) -> Move | None:
        """If there is a clock, the move has its time, or else advances it."""
        if self._clock is None:
            return None if referee.check(move).rule else move
        time = self._clock if move.get("time") is None else read_time(move["time"])
        move = {**move, "time": write_time(time)}
        if time < self._clock or referee.check(move).rule:
            return None
        if time != self._start_time and not _keeps_deadlines(referee, move, time):
            return None
        self._clock = time
        return move

    def _improvised(self, referee: Referee) -> Move | None:
        """The few values have run out, as under ever higher bids. The holes say what would do."""
        if not self.values.instance.bounds or referee.status == Status.OVER:
            return None
        for agent in self.random.sample(self.values.agents, len(self.values.agents)):
            view = View(referee, agent, [])
            move = self._improviser(view, [*view.legal_moves()])
            if move and "time" not in move and (move := self._timed_if_legal(referee, move)):
                return move
        return None

    def _watched(self, name: str, predicate: Predicate) -> Predicate:
        """The referee takes a host's failure for a refusal, which here would pass unnoticed."""

        def ask(*arguments: Any) -> bool:
            try:
                return predicate(*arguments)
            except Exception as error:
                self._failures.append(f"the host predicate {name} raised {type(error).__name__}: {error}")
                raise

        return ask

    def _played(self, referee: Referee, name: str, wanted: int) -> list[Move]:
        """Through the mechanisms, with every decision made at random."""
        program = self.program
        values = self.values.by_name(but=t.AGENT)
        players = {agent: RandomPlayer(self.random.getrandbits(64), values) for agent in self.values.agents}
        limit = _OVERRUN * self.length
        runtime = Runtime(program.referee(self._seated), players, program.rules.machine, limit, 0, None)
        runtime.wanted = wanted
        run = runtime.play()
        self._summary.transitions.update(rule for step in run.steps for rule, _ in step.fired)
        for move in run.moves:
            self._exercise(referee, move)
            referee.submit(move)
        return [{"conversation": name, **move} for move in run.moves]

    def _exercise(self, referee: Referee, move: Move) -> None:
        locution, values = referee.read_move(move)
        for rule, test in list(self._untested[locution.name]):
            if self.program.evaluate(test, referee, values):
                self._summary.exercised.append(rule)
                for tests in self._untested.values():
                    tests[:] = [each for each in tests if each[0] != rule]

    def _planted(self, legal: list[Move]) -> list[Move]:
        """The same dialogue with illegal moves among its own, labelled as `dialogue test` reads them."""
        referee, random, planted = self.program.referee(self.setting), self._planting, self._summary.planted
        moves: list[Move] = []
        for move in [*legal, None]:
            if legal and random.random() < self.plant:
                tries = (
                    random.choice(self._choosers).any_move(random, f"x{len(moves)}") for _ in range(_ATTEMPTS)
                )
                broken = {v.rule: each for each in tries if not (v := referee.check(each)).ok and v.rule}
                for rule in sorted(broken, key=planted.__getitem__)[:1]:  # the rarest so far
                    moves.append({"conversation": legal[0]["conversation"], **broken[rule], "expect": rule})
                    planted[rule] += 1
            if move:
                referee.submit(move)
                moves.append(move)
        if moves and referee.status == Status.UNFINISHED:
            moves[-1] = {**moves[-1], "ends": "unfinished"}
        return moves


def _keeps_deadlines(referee: Referee, move: Move, clock: int) -> bool:
    """Whether nothing is overdue, before the move or after it. `check` would report that as a silence."""
    after = copy(referee)
    after.submit(move)
    owed = [*referee.obligations(), *after.obligations()]
    return all(read_time(each["due"]) >= clock for each in owed if each["due"] is not None)


def _is_range(type: t.Type) -> bool:
    return isinstance(type, t.Ints) and type != t.INT


def _tests(rules: Rules, locution: Locution) -> list[tuple[str, Expr]]:
    """For each rule, when it has a say in a legal move of this locution."""
    tests = [(guard.rule, _applies(guard)) for guard in locution.guards if guard.rule != "ended"]
    for store in (each for each in rules.obligations if locution.name in each.met_by):
        tests += [(each.rule, store.has_rows) for each in store.timings if each.kind == "before the end"]
    return [(rule, test) for rule, test in tests if test != x.FALSE]


def _applies(guard: Guard) -> Expr:
    """An `implies` applies when its premise is true, and a rule to answer at once when something is owed."""
    *premises, last = x.disjuncts(guard.condition) or (x.FALSE,)
    if guard.owed:
        return x.negate(last) if premises else x.FALSE
    if x.asks_host(guard.condition) or guard.rule in ("flow", "role", "turn"):
        return x.TRUE
    return x.negate(x.any_of(*premises))
