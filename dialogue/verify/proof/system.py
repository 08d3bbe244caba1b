"""A protocol in logic: any state, the first state, and a transition for each locution."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import z3

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import MOVE_TIME, SPEAKER, Rules, target
from dialogue.core.types import Type, Value
from dialogue.verify import requirements
from dialogue.verify.actions import Action, occurs
from dialogue.verify.proof.logic import Formula, Logic, Plain, Symbolic, Term
from dialogue.verify.proof.measures import Measure
from dialogue.verify.proof.states import Known, State
from dialogue.verify.start import Start, agents_needed

_PATIENCE = 1.0  # seconds for one question to z3


class Transition:
    """The move's parameters are free constants, which a caller may quantify."""

    def __init__(self, system: "System", action: Action) -> None:
        self.system, self.action, self.name, self.logic = system, action, action.name, system.logic
        unknowns = {
            each.name: self.logic.unknown(f"{action.name}'s {each.name}", each.type) for each in action.locals
        }
        self.known = {name: value for name, (value, _) in unknowns.items()}
        self.terms = [term for _, terms in unknowns.values() for term in terms]
        self.writes = set(map(target, action.effects))
        self.state = system.now.after(action.effects, self.known)
        self._after: dict[Expr, Formula] = {}
        self.changes: dict[tuple[Measure, bool], Formula] = {}  # to measures, shared by all rankings

    @cached_property
    def possible(self) -> Formula:
        return self._legal(self.action.possible)

    @cached_property
    def sure(self) -> Formula:
        if not self.action.timed:
            return (
                self.possible if self.action.sure == self.action.possible else self._legal(self.action.sure)
            )
        time = self.known[MOVE_TIME.name]  # however late it is by now, there is a later time that will do
        late = self.logic.all(self.logic.no(time.none), time.term > z3.Int("now", self.logic.context))
        return self.logic.all(self._legal(self.action.sure), late)

    @cached_property
    def unhindered(self) -> Formula:
        """Sure in the sense of an instance: legal at its own time, and also at the end of time."""
        return self._legal(self.action.punctual)

    def after(self, condition: Expr) -> Formula:
        if self.writes.isdisjoint(x.reads(condition)):
            return self.system.truth(condition)
        if condition not in self._after:
            with self.logic.given(self.terms):
                self._after[condition] = self.state.truth(condition, self.system.chosen(condition))
        return self._after[condition]

    def spoken_by(self, agent: Local | None) -> Formula:
        """By the agent whom a property is about; or by anyone."""
        if agent is None:
            return self.logic.true
        return self.logic.same(self.known[SPEAKER.name], self.system.chosen(agent)[agent.name], t.AGENT)

    def never(self, formula: Formula) -> Formula:
        """No choice of the parameters satisfies the formula."""
        return self.logic.for_all(self.terms, self.logic.no(formula))

    def _legal(self, guard: Expr) -> Formula:
        with self.logic.varying(self.terms):
            typed = (self.logic.fits(self.known[each.name], each.type) for each in self.action.locals)
            return self.logic.all(*typed, self.system.now.truth(guard, self.known))


class System:
    """`closed` has the sorts that have just these values. The others may have any number."""

    def __init__(
        self,
        rules: Rules,
        start: Start,
        actions: list[Action],
        closed: Mapping[Type, Sequence[Value]],
        budget: Budget,
    ) -> None:
        self.rules, self.start, self.budget = rules, start, budget
        self.logic = logic = Logic()
        self.invariants: dict[Expr, Formula] = {}
        self._truths: dict[Expr, Formula] = {}
        self._rows: dict[tuple[object, ...], tuple[Formula, Sequence[Symbolic]]] = {}
        self._variables: dict[str, Symbolic] = {}
        self.now = State(logic, rules, self._variables.__getitem__, self._holds)
        for name, variable in rules.variables.items():
            if variable.kind == "parameter" and isinstance(value := start.variables.get(name), Const):
                self._variables[name] = logic.constant(value.value, variable.type)
            else:
                self._variables[name] = logic.unknown(f"the {name}", variable.type)[0]
                logic.assume(logic.fits(self._variables[name], variable.type))
        self.first = State(logic, rules, self._first_value, self._first_holds)
        self.transitions = [Transition(self, action) for action in actions]
        for sort, values in closed.items():
            logic.close(sort, values)
        if not (t.AGENT in closed or start.participants) and (needed := agents_needed(rules)) > 1:
            logic.assume(z3.Distinct([logic.unknown(f"agent {n}", t.AGENT)[0].term for n in range(needed)]))
        logic.assume(self.truth(requirements.implied(rules, start)))
        for each in _never_used_up(rules, actions):
            logic.assume(self.truth(each))

    def chosen(self, condition: Expr) -> Known:
        """A property's own variables stand for one arbitrary choice, the same throughout a proof."""
        return {name: self._choice(local) for name, local in x.free(condition).items()}

    def typed(self, locals: Sequence[Local]) -> Formula:
        return self.logic.all(*(self.logic.fits(self._choice(each), each.type) for each in locals))

    def truth(self, condition: Expr) -> Formula:
        if condition not in self._truths:
            self._truths[condition] = self.now.truth(condition, self.chosen(condition))
        return self._truths[condition]

    def at_first(self, condition: Expr) -> Formula:
        return self.first.truth(condition, self.chosen(condition))

    def impossible(self, *formulas: Formula) -> bool:
        """In any state that satisfies the invariants. Not to be sure is to say no."""
        return bool(self.check(self.solver(*self.invariants.values(), *formulas)) == z3.unsat)

    def solver(self, *formulas: Formula) -> z3.Solver:
        """To be made after the formulas, since translating them may add axioms."""
        solver = z3.SimpleSolver(self.logic.context)
        solver.add(*self.logic.axioms, *formulas)
        return solver

    def check(self, solver: z3.Solver) -> z3.CheckSatResult:
        self.budget.tick()
        milliseconds = max(1, int(1000 * min(_PATIENCE, self.budget.left)))
        solver.set(timeout=milliseconds, ctrl_c=False)  # the budget sees to Ctrl-C
        return solver.check()

    def _choice(self, local: Local) -> Symbolic:
        return self.logic.unknown(f"some {local.name}", local.type)[0]

    def _holds(self, name: str, row: Sequence[Symbolic]) -> Formula:
        """Formulas are slow to build, and the same rows recur. A row is kept so that its ids stay taken."""
        if not all(isinstance(each, Plain) and each.term is not None for each in row):
            return self._has_row(name, row)
        key = name, *((each.none.get_id(), each.term.get_id()) for each in row)
        if key not in self._rows:
            self._rows[key] = self._has_row(name, row), row
        return self._rows[key][0]

    def _has_row(self, name: str, row: Sequence[Symbolic]) -> Formula:
        logic, store = self.logic, self.rules.stores[name]
        if store.kind == "fact" and name in self.start.stores:
            return self._first_holds(name, row)
        terms: list[Term] = []
        tests = []
        for value, column in zip(row, store.columns, strict=True):
            terms += logic.flat(value, column.type)
            tests += [logic.fits(value, column.type)] + [logic.no(value.none)] * (
                not isinstance(column.type, t.Maybe)
            )
        return logic.all(*tests, logic.apply(f"in {name}", logic.true.sort(), *terms))

    def _first_value(self, name: str) -> Symbolic:
        start = self.start.variables.get(name)
        if isinstance(start, Const):
            return self.logic.constant(start.value, self.rules.variables[name].type)
        return self.first.value(start, {}) if start else self._variables[name]

    def _first_holds(self, name: str, row: Sequence[Symbolic]) -> Formula:
        logic, types = self.logic, [column.type for column in self.rules.stores[name].columns]
        if name not in self.start.stores:
            return self._holds(name, row)
        rows = (
            list(map(logic.constant, each, types))
            for each in self.budget.paced(sorted(self.start.stores[name], key=repr))
        )
        return logic.any(*(logic.all(*map(logic.same, row, each, types)) for each in rows))


def _never_used_up(rules: Rules, actions: list[Action]) -> Iterator[Expr]:
    """A state is finite, so there is always an id that it lacks, and a number beyond all that it holds."""
    offered = {t.base(each.type) for action in actions for each in action.locals}
    stored = {t.base(each.type) for store in rules.stores.values() for each in store.columns}
    stored |= {item for each in rules.variables.values() if (item := t.item_of(each.type))}
    for type in (each for each in (t.MOVE, t.TERM, t.JSON) if each in offered & stored):
        yield x.negate(occurs(Local(f"(a new {type})", type), rules))
    if all(
        any(isinstance(each, t.Ints) and each.high is None for each in types) for types in (offered, stored)
    ):
        yield x.negate(
            occurs(Local("(a greater number)", t.INT), rules, lambda held, new: x.at_most(new, held))
        )
