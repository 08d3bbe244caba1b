"""Likely invariants: short clauses that hold throughout some random dialogues. Nothing here is trusted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations, product
from random import Random

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.budget import Budget, Spent
from dialogue.core.expressions import Const, Expr, Local, Op, Var
from dialogue.core.protocol import Store
from dialogue.core.search import solve
from dialogue.referee.program import Program
from dialogue.verify.instance import Instance
from dialogue.verify.stepper import State, Stepper

_WALKS, _LENGTH = 40, 25
_LOOKUPS, _ATOMS, _CLAUSES = 40, 120, 300


class Guesser:
    def __init__(self, program: Program, instance: Instance, budget: Budget) -> None:
        self.program, self.instance, self.rules, self.budget = program, instance, program.rules, budget
        self.stepper = Stepper(program, instance)
        self.variables = [Var(each.name, each.type) for each in self.rules.variables.values()]
        self.states: dict[State, None] = {}
        with suppress(Spent), budget.share(0.2, 1):
            self._walk(Random(0))

    def clauses(self, longest: int) -> list[Expr]:
        """Of at most so many literals, counting the row that a clause is about."""
        general = list(
            islice(dict.fromkeys([*self._of_variables(), *self._relating((), self.variables)]), _ATOMS)
        )
        found = list(islice(self._true((), x.TRUE, general, [], longest), _CLAUSES))
        for row, source in self._sources():
            own = list(islice(dict.fromkeys(self._relating(row, row)), _ATOMS))
            found += islice(self._true(row, source, own, general, longest - 1), _CLAUSES // 3)
        return found

    def _walk(self, random: Random) -> None:
        instance = self.instance
        for _ in range(_WALKS):
            choice = {
                name: random.choice(instance.values(self.rules.variables[name].type))
                if name in self.rules.variables
                else frozenset(row for row in instance.rows(name) if random.random() < 0.4)
                for name in instance.start.open(self.rules)
            }
            state = self.stepper.start(choice)
            for _ in range(_LENGTH):
                self.budget.tick()
                if state is None:
                    break
                self.states[state] = None
                moves = self.stepper.legal(state)
                names = list(dict.fromkeys(move[0].locution for move in moves))
                name = random.choice(names or [""])
                alike = [move for move in moves if move[0].locution == name]
                state = self.stepper.after(state, random.choice(alike)) if alike else None

    def _sources(self) -> Iterator[tuple[tuple[Local, ...], Expr]]:
        for store in self.rules.stores.values():
            if store.kind != "fact":
                row = tuple(Local(f"{each.name} (each)", each.type) for each in store.columns)
                yield row, x.Holds(store.name, row)
        for variable in self.variables:
            if item := t.item_of(variable.type):
                yield (local := Local("item (each)", item),), Op("in", (local, variable), t.BOOL)

    def _of_variables(self) -> Iterator[Expr]:
        yield from (store.has_rows for store in self.rules.stores.values())
        yield from (_at_most_one(store, {}) for store in self.rules.stores.values())
        for part in x.walk(*self.instance.vocabulary.conditions):
            if (
                isinstance(part, Op)
                and part.type == t.BOOL
                and not x.free(part)
                and x.reads(part) <= {*self.rules.variables, *self.rules.stores}
            ):
                yield part
        sizes = [Op("size", (each,), t.INT) for each in self.variables if isinstance(each.type, t.SeqOf)]
        yield from (
            x.equal(Op("size", (e,), t.INT), x.integer(0)) for e in self.variables if t.item_of(e.type)
        )
        numbers: list[Expr] = [*(each for each in self.variables if isinstance(each.type, t.Ints)), *sizes]
        for (one, other), operator in product(combinations(numbers, 2), "+-"):
            yield from self._constant(Op("+" if operator == "+" else "-", (one, other), t.INT))
        for one, other, third in combinations(numbers, 3):
            yield from self._constant(Op("+", (Op("+", (one, other), t.INT), third), t.INT))

    def _constant(self, number: Expr) -> Iterator[Expr]:
        values = {self.program.evaluate(number, self.stepper.load(state), {}) for state in self.states}
        yield from (x.equal(number, x.integer(value)) for value in values if len(values) == 1)

    def _relating(self, row: tuple[Local, ...], subjects: Sequence[Expr]) -> Iterator[Expr]:
        """What can be asked about the subjects, which are a row's columns or the variables."""
        terms: list[Expr] = [*row, *self.variables]
        for n, subject in enumerate(subjects):
            type = t.present(subject.type)
            yield from [x.equal(subject, x.NONE)] * isinstance(subject.type, t.Maybe)
            yield from (
                x.equal(subject, Const(value, type))
                for value in t.values_of(type, 0) or ()
                if value is not False
            )
            if isinstance(type, t.Ints):
                numbers = sorted({0, *self.instance.vocabulary.mentioned.get(t.INT, ())}, key=abs)[:6]
                yield from (
                    x.at_most(*pair) for c in numbers for pair in permutations((subject, x.integer(c)))
                )
            for other in terms[n + 1 :]:
                if isinstance(type, t.Ints) and isinstance(t.present(other.type), t.Ints):
                    yield from (x.at_most(*pair) for pair in permutations((subject, other)))
                elif type == t.present(other.type) and not t.item_of(type):
                    yield x.equal(subject, other)
            yield from (Op("in", (subject, e), t.BOOL) for e in self.variables if t.item_of(e.type) == type)
        for store in self.rules.stores.values():
            yield from islice(self._lookups(store, terms, subjects), _LOOKUPS)

    def _lookups(self, store: Store, terms: list[Expr], subjects: Sequence[Expr]) -> Iterator[Expr]:
        options: list[list[Expr | None]] = []
        for column in store.columns:
            alike = [each for each in terms if t.join(each.type, column.type)]
            constants = (Const(value, column.type) for value in t.values_of(t.present(column.type), 0) or ())
            options.append([*alike, None, *constants])
        for args in islice(product(*options), 50 * _LOOKUPS):
            given = {place: arg for place, arg in enumerate(args) if arg}
            if any(arg in subjects for arg in given.values()) or (given and not x.free(*subjects)):
                wildcards, holds = _lookup(store, given)
                yield x.exists(wildcards, holds)
                yield from [_at_most_one(store, given)] * (len(given) == 1 and bool(wildcards))

    def _true(
        self, row: tuple[Local, ...], source: Expr, own: list[Expr], others: list[Expr], longest: int
    ) -> Iterator[Expr]:
        """The clauses with some literal of their `own` that no sample refutes, and that have no such part."""
        literals = []
        for atom, mask, whole in self._masks(row, source, own + others):
            literals += [(atom, whole & ~mask), (x.negate(atom), mask)]  # each with where it is false
        kept: set[tuple[int, ...]] = set()
        for size in range(1, longest + 1):
            alive = [n for n in range(len(literals)) if size == 1 or literals[n][1]]
            for chosen in self.budget.paced(combinations(alive, size)):
                refuting = -1
                for n in chosen:
                    refuting &= literals[n][1]
                if chosen[0] >= 2 * len(own):
                    break
                if not refuting and not any(part in kept for part in combinations(chosen, size - 1)):
                    kept.add(chosen)
                    if not _trivial([literals[n][0] for n in chosen], source):
                        broken = x.all_of(source, *(x.negate(literals[n][0]) for n in chosen))
                        yield x.negate(x.exists(row, broken))

    def _masks(self, row: tuple[Local, ...], source: Expr, atoms: list[Expr]) -> list[tuple[Expr, int, int]]:
        """For each atom, a bit for each sample that makes it true; and a bit for each sample."""
        search = self.program.search(solve(row, source, self.rules.stores) or [], [], [*row, *atoms])
        samples = {
            found[len(row) :]
            for state in self.budget.paced(self.states, 16)
            for found in search(self.stepper.load(state), {}, iter)
        }
        masks = (
            sum(1 << n for n, sample in enumerate(samples) if sample[place]) for place in range(len(atoms))
        )
        return [(atom, mask, 2 ** len(samples) - 1) for atom, mask in zip(atoms, masks, strict=True)]


def _lookup(store: Store, given: dict[int, Expr]) -> tuple[tuple[Local, ...], Expr]:
    wildcards = {n: Local(f"{c.name} (any)", c.type) for n, c in enumerate(store.columns) if n not in given}
    return tuple(wildcards.values()), x.Holds(
        store.name, tuple(arg for _, arg in sorted({**given, **wildcards}.items()))
    )


def _at_most_one(store: Store, given: dict[int, Expr]) -> Expr:
    return x.at_most(x.Count(*_lookup(store, given)), x.integer(1))


def _trivial(literals: list[Expr], source: Expr) -> bool:
    """Literals about the very same things are mostly true together by logic alone."""
    subjects = [(x.reads(each), x.free(each).keys() - {"item (each)"}) for each in literals]
    return source in literals or any(one == other for one, other in combinations(subjects, 2))
