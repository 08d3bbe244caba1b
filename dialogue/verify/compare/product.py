"""Two protocols as one, which follows both while they agree, and notes the move that only A allows.

Whatever B stores and changes just as A does is kept once, and a guard of B's that A has too is dropped.
So the search is over what was changed, and where B only leaves rules out, there is nothing to search.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const, Expr
from dialogue.core.names import fold
from dialogue.core.properties import Claims, Property
from dialogue.core.protocol import Assign, Guard, Locution, Rules, Store, Variable, operands, target
from dialogue.core.renaming import rebuilt, renamed
from dialogue.verify.compare.copies import FURTHER, Copies, is_multicast
from dialogue.verify.compare.fields import Reading, keyed, written
from dialogue.verify.compare.shapes import SINCE, form, hosts_as_facts, punctual, throughout

REFUSED = " (refused)"  # after a locution's name
_PARTED = x.Var("(parted)", t.BOOL)


def pairs(a: Rules, b: Rules) -> Iterator[tuple[Locution, Locution | None]]:
    theirs = {fold(name): each for name, each in b.locutions.items()}
    return ((each, theirs.get(fold(name))) for name, each in a.locutions.items())


def product(a: Rules, b: Rules, given: Collection[str]) -> "Product":
    """`given` names the parameters and facts that have values. Clocks are costly, and seldom needed."""
    a, b = hosts_as_facts(a, _with_sorts_of(a, b))
    timed = Product(punctual(a), punctual(b), given)
    return timed if any(SINCE in name for name in x.reads(*timed.demands)) else Product(a, b, given)


class Product:
    def __init__(self, a: Rules, b: Rules, given: Collection[str]) -> None:
        self.a, self.tied = a, set(_tied(a, b, given))
        self.shared = self.tied | ({*a.stores} & {*b.stores}) | ({*a.variables} & {*b.variables})
        while True:
            self.b = throughout(b, partial(renamed, new=self.name))
            named = zip(b.locutions, self.b.locutions.values(), strict=True)
            self.b = replace(self.b, locutions=dict(named))
            self._readings = list(self._read())
            self._repeats = dict(self._read_repeats())
            if not (apart := {name for name in self.shared - self.tied if not self._alike(name)}):
                break
            self.shared -= apart
        self._together = x.negate(_PARTED)
        repeated = [
            (blank, self._repeats[blank.name]) for blank, *_ in self._readings if blank.name in self._repeats
        ]
        read = {blank.name: _fields_read(reading) for blank, reading in repeated}
        self._copies = Copies([blank for blank, _ in repeated], read)
        self.demands: list[Expr] = []  # what B asks of moves, beyond what A does
        self.rules = self._rules()

    def name(self, theirs: str) -> str:
        """What a store or a variable of B's is called here."""
        return theirs if theirs in self.shared else f"B's {theirs}"

    @property
    def requires_more(self) -> bool:
        """Whether B may refuse to start in a setting that A accepts."""
        ours, theirs = (
            {(form(e.condition), e.parts) for e in side.requirements} for side in (self.a, self.b)
        )
        return not theirs <= ours

    def _read(self) -> Iterator[tuple[Locution, Reading, Reading | None]]:
        for ours, theirs in pairs(self.a, self.b):
            fields = written(ours, theirs or ours)
            blank = Locution(ours.name, tuple(fields.values()), (), (), turnstile=ours.turnstile)
            yield blank, Reading(ours, fields, self.a), Reading(theirs, fields, self.b) if theirs else None

    def _read_repeats(self) -> Iterator[tuple[str, Reading]]:
        """By locution: the reading of the one protocol that takes a list in `to` for several utterances."""
        for (ours, theirs), (_, mine, other) in zip(pairs(self.a, self.b), self._readings, strict=True):
            if theirs and other and ("to" in keyed(ours)) != ("to" in keyed(theirs)):
                if is_multicast(ours) and mine.effects:
                    yield ours.name, mine
                elif is_multicast(theirs):
                    yield ours.name, other

    def _alike(self, name: str) -> bool:
        def declared(rules: Rules) -> object:
            if variable := rules.variables.get(name):
                return variable.kind, variable.type, form(variable.start)
            return rules.stores[name].kind == "fact", [each.type for each in rules.stores[name].columns]

        def writes(reading: Reading) -> list[object]:
            return [form(each) for each in reading.effects if target(each) == name]

        if any(writes(each) for each in self._repeats.values()):
            return False
        return declared(self.a) == declared(self.b) and all(
            writes(ours) == writes(theirs) for _, ours, theirs in self._readings if theirs
        )

    def _rules(self) -> Rules:
        a, b = self.a, self.b
        locutions = {each.name: each for reading in self._readings for each in self._locutions(*reading)}
        parted = _PARTED if self.demands else x.FALSE
        goals = {"refused": parted, "ending": x.all_of(self._together, _ends_otherwise(a, b))}
        claims = (Property(name, "sometimes", "", goal) for name, goal in goals.items() if goal != x.FALSE)
        variables = {
            **a.variables,
            _PARTED.name: Variable(_PARTED.name, t.BOOL, x.FALSE),
            **self._copies.variables,
        }
        variables |= {name: each for name, each in b.variables.items() if name not in variables}
        stores = a.stores | {name: each for name, each in b.stores.items() if name not in a.stores}
        return replace(
            a,
            stores={
                name: replace(each, seen_by=None, timings=(), met_by=()) for name, each in stores.items()
            },
            variables={name: replace(each, seen_by=None) for name, each in variables.items()},
            locutions=locutions,
            claims=Claims(tuple(claims)),
            machine=None,
        )

    def _locutions(self, blank: Locution, ours: Reading, theirs: Reading | None) -> Iterator[Locution]:
        granted = set(map(form, ours.conditions))
        demand = x.all_of(*(e for e in theirs.conditions if form(e) not in granted)) if theirs else x.FALSE
        legal = self._together, *ours.conditions
        if theirs and demand != x.FALSE:
            own = (each for each in theirs.effects if target(each) not in self.shared)
            effects = *ours.effects, *own, *self._copies.noted(blank)
            yield replace(blank, guards=_guards([*legal, demand]), effects=effects)
        yield from self._refused(blank, legal, demand)
        if repeats := self._repeats.get(blank.name):
            further = replace(blank, name=blank.name + FURTHER)
            follows = self._together, self._copies.may_follow(blank)
            yield replace(
                further, guards=_guards([*follows, *repeats.conditions]), effects=tuple(repeats.effects)
            )
            if repeats is theirs:
                yield from self._refused(further, follows, x.all_of(*repeats.conditions))

    def _refused(self, blank: Locution, legal: Iterable[Expr], demand: Expr) -> Iterator[Locution]:
        if demand != x.TRUE:
            self.demands.append(demand)
            guards, part = _guards([*legal, x.negate(demand)]), Assign(_PARTED.name, x.TRUE)
            yield replace(blank, name=blank.name + REFUSED, guards=guards, effects=(part,))


def _guards(conditions: Iterable[Expr]) -> tuple[Guard, ...]:
    return tuple(Guard("both", each, (), "") for each in conditions if each != x.TRUE)


def _fields_read(reading: Reading) -> set[str]:
    parts = (part for each in reading.effects for part in (each.condition, *operands(each)))
    return set(x.free(*reading.conditions, *parts))


def _ends_otherwise(a: Rules, b: Rules) -> Expr:
    """The dialogue is complete under A, but B calls it unfinished, or gives it another outcome."""

    def ends_as(rules: Rules, outcome: str) -> Expr:
        if all(each.outcome != outcome for each in rules.endings):
            return x.FALSE
        return x.equal(rules.outcome, Const(outcome, t.present(rules.outcome.type)))

    outcomes = dict.fromkeys(each.outcome for each in a.endings if each.outcome)
    cases = [(a.may_stop, b.may_stop), *((ends_as(a, each), ends_as(b, each)) for each in outcomes)]
    return x.any_of(*(x.all_of(one, x.negate(other)) for one, other in cases if form(one) != form(other)))


def _tied(a: Rules, b: Rules, given: Collection[str]) -> Iterator[str]:
    """What both are given at the start, under one name. Where both have a default, each keeps its own."""
    settable: list[Store | Variable] = [*b.stores.values(), *b.variables.values()]
    for theirs in (
        each for each in settable if each.kind in ("fact", "parameter") and each.name not in given
    ):
        match a.stores.get(theirs.name) or a.variables.get(theirs.name), theirs:
            case Store(kind="fact") as ours, Store():
                fits = [each.type for each in ours.columns] == [each.type for each in theirs.columns]
            case Variable(kind="parameter") as one, Variable() if not (one.start and theirs.start):
                fits = t.join(one.type, theirs.type) == theirs.type
            case _:
                continue
        if not fits:
            raise DialogueError(f"the {theirs.kind} {theirs.name} has another type in each; give its value")
        yield theirs.name


def _with_sorts_of(a: Rules, b: Rules) -> Rules:
    """A sort is only text, so one that has merely been renamed gets its old name back."""
    meant: dict[t.Type, set[t.Type]] = {}
    for ours, theirs in pairs(a, b):
        for key, each in keyed(theirs).items() if theirs else ():
            if key in keyed(ours) and isinstance(old := t.base(keyed(ours)[key].local.type), t.Sort):
                meant.setdefault(t.base(each.local.type), set()).add(old)
    sorts = {
        new: old
        for new, (old, *others) in meant.items()
        if isinstance(new, t.Sort) and new not in (t.AGENT, t.MOVE) and not others
    }
    return throughout(b, partial(rebuilt, change=lambda e: sorts.get(e, e) if isinstance(e, t.Sort) else e))
