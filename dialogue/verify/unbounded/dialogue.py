"""A dialogue of unknown moves, as a formula that grows by a move at a time."""

from collections.abc import Sequence

import z3
from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget
from dialogue.core.expressions import Expr, Local
from dialogue.core.properties import is_universe
from dialogue.core.protocol import SPEAKER
from dialogue.referee.program import Program
from dialogue.verify import requirements
from dialogue.verify.actions import Action
from dialogue.verify.instance import Instance
from dialogue.verify.space import Move
from dialogue.verify.start import Choice
from dialogue.verify.unbounded import values as v
from dialogue.verify.unbounded.states import Known, Rows, State
from dialogue.verify.unbounded.values import Domains, Formula, Items, Reader, Scalar, Symbolic, Term
from dialogue.verify.vocabulary import Vocabulary

_PATIENCE = 1.0  # seconds for one question to z3
_ROWS = 4  # the most in an open fact
_MORE = 8  # values of a sort beyond the least, where all of them have to be gone through


class UnknownMove(Struct):
    locution: Term  # its place among the actions
    speaker: Scalar
    values: list[Known]  # for each action


class UnknownDialogue:
    """With an instance, the sorts have its sizes. Nothing else about it is kept to."""

    def __init__(
        self, program: Program, vocabulary: Vocabulary, instance: Instance | None, budget: Budget
    ) -> None:
        self.vocabulary, self.rules, self.budget = vocabulary, program.rules, budget
        self.actions, self.domains = vocabulary.actions, Domains(vocabulary)
        self.solver = z3.Solver(ctx=self.domains.context)
        self._least = vocabulary.smallest() | (instance.sizes if instance else {})
        self._is_fixed = bool(instance)
        for sort, size in self.domains.sizes.items():
            self.add(size >= self._least[str(sort)], size <= self.most(sort))
        self.states = [self._start(program)]
        self.moves: list[UnknownMove] = []

    def most(self, sort: t.Type) -> int:
        is_fixed = self._is_fixed or (sort == t.AGENT and self.vocabulary.start.participants)
        return self._least[str(sort)] + (0 if is_fixed else _MORE)

    def add(self, *formulas: Formula) -> None:
        self.solver.add(
            *(z3.BoolVal(e, self.domains.context) if isinstance(e, bool) else e for e in formulas)
        )

    def unknown(self, type: t.Type) -> Symbolic:
        limits: list[Formula] = []
        value = self.domains.unknown(type, [], limits)
        self.add(*limits)
        return value

    def lengthen(self) -> None:
        """Nothing changes unless it finishes, so that it can be tried again with more time."""
        state, locution = self.states[-1], self.unknown(t.Ints(0, len(self.actions) - 1)).term
        speaker = self.unknown(t.AGENT)
        shared: dict[tuple[t.Type, int], Symbolic] = {}  # only one locution is used, so they can share
        values: list[Known] = []
        for action in self.actions:
            known = {SPEAKER.name: speaker}
            for n, local in enumerate(action.locals[1:], 1):
                key = local.type, sum(each.type == local.type for each in action.locals[1:n])
                known[local.name] = shared[key] = shared.get(key) or self.unknown(local.type)
            values.append(known)
        made = [locution == n for n in range(len(self.actions))]
        legal = [
            state.truth(action.possible, known) for action, known in zip(self.actions, values, strict=True)
        ]
        cases = zip(made, legal, self.actions, values, strict=True)
        after = state.after(
            [(e, action.effects, known) for e, is_legal, action, known in cases if is_legal is not False]
        )
        self.add(v.some(map(v.both, made, legal)))
        self.moves.append(UnknownMove(locution, speaker, values))
        self.states.append(after)

    def uses(self, move: UnknownMove, names: Sequence[str] | frozenset[str]) -> Formula:
        return v.some(move.locution == n for n, each in enumerate(self.actions) if each.name in names)

    def never(self, action: Action, state: State, speaker: int | None = None) -> Formula:
        """No values make the action sure to be legal."""
        made: list[Term] = []
        limits: list[Formula] = []
        known = {
            each.name: self.domains.unknown(each.type, made, limits)
            for each in action.locals[speaker is not None :]
        }
        if speaker is not None:
            known[SPEAKER.name] = Scalar(False, speaker)
        illegal = v.no(v.both(*limits, state.truth(action.punctual, known)))
        return z3.ForAll(made, illegal) if made and not isinstance(illegal, bool) else illegal

    def find(self, goal: Formula) -> Reader | bool:
        """A model with the least sizes; or False if there is none, and True if z3 cannot tell."""
        if goal is False:
            return False
        self.solver.push()
        try:
            self.add(goal)
            if (answer := self._check()) != z3.sat:
                return bool(answer == z3.unknown)
            found = Reader(self.domains, self.solver.model())
            for sort, size in self.domains.sizes.items():
                for fewer in range(self._least[str(sort)], found.number(size)):
                    if self._check(size == fewer) == z3.sat:
                        found = Reader(self.domains, self.solver.model())
                        break
                self.add(size == found.number(size))
            return found
        finally:
            self.solver.pop()

    def read(self, model: Reader) -> tuple[Instance, Choice, list[Move]]:
        moves: list[Move] = []
        for move in self.moves:
            n = model.number(move.locution)
            moves.append(
                (self.actions[n].name, self.read_locals(model, self.actions[n].locals, move.values[n]))
            )
        first, choice = self.states[0], {}
        for name in self.vocabulary.start.open(self.rules):
            if name in self.rules.variables:
                choice[name] = model.value(first.variables[name], self.rules.variables[name].type)
            else:
                types = [each.type for each in self.rules.stores[name].columns]
                rows = (row for there, row in first.stores[name] if model.truth(there))
                choice[name] = frozenset(tuple(map(model.value, row, types)) for row in rows)
        sizes = {str(sort): model.number(size) for sort, size in self.domains.sizes.items()}
        return Instance(self.vocabulary, sizes, asked=False), choice, moves

    @staticmethod
    def read_locals(model: Reader, locals: Sequence[Local], known: Known) -> dict[str, t.Value]:
        return {each.name: model.value(known[each.name], each.type) for each in locals}

    def _check(self, *assumed: Formula) -> z3.CheckSatResult:
        self.budget.tick()
        seconds = min(_PATIENCE * self.budget.patience, self.budget.left)
        self.solver.set(timeout=max(1, int(1000 * seconds)), ctrl_c=False)  # the budget sees to Ctrl-C
        return self.solver.check(*assumed)

    def _start(self, program: Program) -> State:
        start, rules = self.vocabulary.start, self.rules
        variables: dict[str, Symbolic] = {}
        state = State(
            program, self.domains, self.budget, variables, {name: self._rows(name) for name in rules.stores}
        )
        for name, variable in sorted(rules.variables.items(), key=lambda each: each[0] in start.variables):
            given: Expr | None = start.variables.get(name)
            variables[name] = state.value(given, {}) if given else self.unknown(variable.type)
        for sort in filter(is_universe, x.walk(*self.vocabulary.conditions)):
            base = t.base(sort.type)
            size = self.domains.sizes.get(base, self._least[str(base)])
            assert isinstance(sort, x.Var)
            variables[sort.name] = Items(False, [(n < size, n) for n in range(self.most(base))])
        self.add(state.truth(requirements.implied(rules, start), {}))
        return state

    def _rows(self, store: str) -> Rows:
        types = [each.type for each in self.rules.stores[store].columns]
        if (rows := self.vocabulary.start.stores.get(store)) is None:
            return [(self.unknown(t.BOOL).term, list(map(self.unknown, types))) for _ in range(_ROWS)]
        listed = self.budget.paced(sorted(rows, key=repr))
        return [(True, list(map(self.domains.constant, row, types))) for row in listed]
