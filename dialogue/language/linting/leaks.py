"""Finds each way in which a spec shows something private to an agent that may not see it.

A value may go only where its audience stays the same or shrinks, and the same holds of whatever decides
that an effect happens. A guard that the spec writes says that its verdict is told, but a refusal under
`bounds`, or for what is owed at once, has no such words behind it. The text of refusals, legal moves and
an outcome's details need no check here: a sentence or a default cannot read what is private, and
`referee.views` leaves out the rest for each viewer.
"""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr
from dialogue.core.protocol import (
    ID,
    IDS,
    OUTCOME,
    SPEAKER,
    Assign,
    Change,
    Disclosure,
    Effect,
    Locution,
    Rules,
    Store,
    Viewers,
    operands,
)
from dialogue.language.linting.audiences import within
from dialogue.language.linting.ranges import can_hold

Known = tuple[Expr, ...]


class Leak(Struct, frozen=True):
    secret: str
    channel: str
    cause: str
    where: str  # the locution, obligation or variable whose declaration has the leak

    @property
    def line(self) -> str:
        """What the spec must say if this is meant."""
        return f"disclose {self.secret} through {self.channel}"


def leaks(rules: Rules) -> list[Leak]:
    """Those that the spec does not disclose on purpose, one for each secret and channel."""
    found: dict[tuple[str, str], Leak] = {}
    for leak in _Search(rules).all() if rules.has_secrets else ():
        if Disclosure(leak.secret, leak.channel) not in rules.disclosures:
            found.setdefault((leak.secret, leak.channel), leak)
    return list(found.values())


class _Search:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.private = rules.private - {IDS}
        # A host names every role at the start, so none is vacant and no move changes one.
        self.roles = (*rules.roles, *rules.embedded_roles)
        roles = (rules.variables[name] for name in self.roles)
        self.cast = tuple(x.given(x.Var(role.name, role.type)) for role in roles)

    def all(self) -> Iterator[Leak]:
        rules = self.rules
        for locution in rules.locutions.values():
            for effect in locution.effects:
                yield from self._effect(locution, effect)
                if isinstance(effect, Change) and self._holds_up(store := rules.stores[effect.store]):
                    yield from self._waiting(locution, effect, store)
            yield from self._bounds(locution)
        for name, variable in rules.variables.items():
            for secret in self._exposed([variable.start or x.NONE], variable.seen_by, self.cast):
                yield Leak(
                    secret, name, f"{secret} is private, but {name} starts from it{self._who(name)}", name
                )
        for store in rules.obligations:
            for timing in store.timings:
                seers = None if timing.kind == "at once" else store.seen_by
                for secret in self._exposed([timing.condition, timing.due or x.NONE], seers, self.cast):
                    cause = (
                        f"{secret} is private, but it decides when {store.name} is due{self._who(store.name)}"
                    )
                    yield Leak(secret, store.name, cause, store.name)
        for ending in (ending for ending in rules.endings if ending.final):
            for secret in self._exposed([ending.condition], None, self.cast):
                cause = f"{secret} is private, but it decides how or when the dialogue ends, which is public"
                yield Leak(secret, OUTCOME, cause, secret)

    def _effect(self, locution: Locution, effect: Effect) -> Iterator[Leak]:
        target = effect.variable if isinstance(effect, Assign) else effect.store
        move = locution.name
        if target == IDS and locution.seen_by is not None:
            yield Leak(move, ID, f"{move} is private, but anyone can find out that its id is taken", move)
        if target == IDS or (target in self.roles and operands(effect) == (SPEAKER,)):
            return
        after = self._after(locution, effect.condition)
        seers = self._seers(target, operands(effect))
        if seers is not None:
            seers = tuple(x.rewrite(seer, after.get) for seer in seers)
        known = (*self.cast, *(guard.condition for guard in locution.guards))
        if locution.seen_by is None:
            if target in self.private and self._fills(locution, effect, target):
                yield Leak(target, move, f"{target} is private, but {move}, which fills it, is public", move)
        elif not within(seers, (SPEAKER, *locution.seen_by, *self._told(move)), (*known, effect.condition)):
            fields = _fields(locution, *operands(effect), effect.condition)
            what = f"its {fields[0]} goes into" if fields else "it changes"
            yield Leak(move, target, f"{move} is private, but {what} {target}{self._who(target)}", move)
        secrets = [
            *self._exposed([effect.condition], seers, known, after),
            *self._exposed(operands(effect), seers, (*known, effect.condition), after),
        ]
        for secret in secrets:
            cause = f"{secret} is private, but {move} uses it to change {target}{self._who(target)}"
            yield Leak(secret, target, cause, move)

    def _bounds(self, locution: Locution) -> Iterator[Leak]:
        """A speaker who may choose values until one does not fit can work out what they were added to."""
        move = locution.name
        others = [guard.condition for guard in locution.guards if guard.rule != "bounds"]
        bounds = [guard.condition for guard in locution.guards if guard.rule == "bounds"]
        bounds = [fits for fits in bounds if self._can_fail(fits, others)]
        for secret in self._exposed(bounds, (SPEAKER,), (*self.cast, *others)):
            cause = f"{secret} is private, but it decides whether {move} is refused under bounds"
            yield Leak(secret, move, cause, move)

    def _can_fail(self, fits: Expr, guards: list[Expr]) -> bool:
        """Whether a move that has passed the guards may still have a value that does not fit."""
        secrets = x.reads(fits) & self.private
        passed = [part for part in x.conjuncts(x.all_of(*guards)) if x.reads(part) & secrets]
        # What two quantifiers bind may have one name, and would be taken for one value.
        passed = [part for part in passed if not any(isinstance(each, x.Exists) for each in x.walk(part))]
        return can_hold(x.all_of(x.negate(fits), *passed), self.rules.stores)

    def _holds_up(self, store: Store) -> bool:
        """Whether it is a private obligation for which everyone's moves, or the end, must wait."""
        if store.kind != "obligation" or store.seen_by is None or store.lapses:
            return False
        at_once = any(timing.kind == "at once" for timing in store.timings)
        return at_once or any(ending.final for ending in self.rules.endings)

    def _waiting(self, locution: Locution, effect: Change, store: Store) -> Iterator[Leak]:
        """The wait may say that a move was made, as a turn does, but no private value may decide it."""
        move, name = locution.name, store.name
        urgent = x.free(*(timing.condition for timing in store.timings if timing.kind == "at once"))
        deciding = [part for part in x.conjuncts(effect.condition) if part != x.Holds(name, effect.args)]
        if effect.kind == "add":
            cells = zip(store.columns, effect.args, strict=True)
            deciding += [value for column, value in cells if column.name in urgent]
        effect_on_all = f"decides whether everyone must wait for {name}"
        if locution.seen_by is not None and (fields := _fields(locution, *deciding)):
            yield Leak(move, name, f"{move} is private, but its {fields[0]} {effect_on_all}", move)
        for secret in self._exposed(deciding, None, self.cast):
            if secret != name:
                yield Leak(secret, name, f"{secret} is private, but in {move} it {effect_on_all}", move)

    def _after(self, locution: Locution, given: Expr) -> dict[Expr, Expr]:
        """The variables that the move is certain to set where `given` holds, with their new values."""
        last = {effect.variable: effect for effect in locution.effects if isinstance(effect, Assign)}
        certain = (effect for effect in last.values() if effect.condition in (x.TRUE, given))
        return {
            x.Var(each.variable, self.rules.variables[each.variable].type): each.value for each in certain
        }

    def _fills(self, locution: Locution, effect: Effect, target: str) -> bool:
        """Whether the public move shows what it writes: its own fields, or what depends on no secret."""
        if isinstance(effect, Assign):
            if not effect.text and isinstance(effect.value, x.Const):  # `open` only resets
                return False
        elif effect.kind != "add":
            return False
        secrets = self.private if self._starts_secret(target) else self.private - {target}
        shown = [value for value in operands(effect) if secrets.isdisjoint(x.reads(value))]
        if _fields(locution, *shown):
            return True
        return secrets.isdisjoint(x.reads(effect.condition, *operands(effect)))

    def _starts_secret(self, name: str) -> bool:
        variable = self.rules.variables.get(name)
        return bool(variable and variable.start and x.reads(variable.start) & self.private)

    def _exposed(
        self, values: Iterable[Expr], seers: Viewers, known: Known, after: Mapping[Expr, Expr] = {}
    ) -> Iterator[str]:
        """The private stores and variables that the values tell these agents about."""
        for value in (value for value in values if x.reads(value) & self.private):
            for name, args, given in _reads(value, known):
                if name in self.private:
                    allowed = (*(self._seers(name, args) or ()), *self._told(name))
                    allowed += tuple(x.rewrite(seer, after.get) for seer in allowed)
                    if not within(seers, allowed, given):
                        yield name

    def _seers(self, name: str, row: tuple[Expr, ...]) -> Viewers:
        """Who sees the variable, or this row of the store."""
        if (store := self.rules.stores.get(name)) is None:
            return self.rules.variables[name].seen_by
        if store.seen_by is None:
            return None
        cells: dict[Expr, Expr] = dict(zip(store.columns, row, strict=True))
        return tuple(x.rewrite(seer, cells.get) for seer in store.seen_by)

    def _told(self, secret: str) -> Iterator[Expr]:
        """The roles to which the spec discloses it."""
        for role in self.roles:
            if Disclosure(secret, role, to_role=True) in self.rules.disclosures:
                yield x.Var(role, self.rules.variables[role].type)

    def _who(self, name: str) -> str:
        return f", and others may see {name}" if name in self.private else f", and {name} is public"


def _fields(locution: Locution, *values: Expr) -> list[str]:
    """The move's parameters that the values use, but for its addressee."""
    used = x.free(*values).keys() - {"to"}
    return [parameter.name for parameter in locution.parameters if parameter.name in used]


def _reads(value: Expr, known: Known) -> Iterator[tuple[str, tuple[Expr, ...], Known]]:
    """Each variable and row that the value looks at, with what must hold for that to make a difference."""
    match value:
        case x.Var(name):
            yield name, (), known
        case x.And(parts) | x.Or(parts):
            others = parts if isinstance(value, x.And) else tuple(map(x.negate, parts))
            for n, part in enumerate(parts):
                yield from _reads(part, (*known, *others[:n], *others[n + 1 :]))
        case x.If(condition, then, otherwise):
            yield from _reads(condition, known)
            yield from _reads(then, (*known, condition))
            yield from _reads(otherwise, (*known, x.negate(condition)))
        case _:
            if isinstance(value, x.Holds):
                yield value.store, value.args, known
            for child in x.children(value):
                yield from _reads(child, known)
