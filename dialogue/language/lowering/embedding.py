"""`embed NAME: PROTOCOL`: a dialogue within a dialogue.

The inner protocol's core becomes part of the outer one's, with NAME- before each of its names, and one more
variable says whether it is open. So nothing that reads the core needs to know of embedding.
"""

from collections.abc import Iterator
from typing import TypeVar

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr, Var
from dialogue.core.protocol import (
    ID,
    IDS,
    OUTCOME,
    Assign,
    Change,
    Disclosure,
    Effect,
    Guard,
    Locution,
    Requirement,
    Rules,
    Store,
    Variable,
)
from dialogue.core.renaming import rebuilt, renamed
from dialogue.language.diagnostics import Place, Source
from dialogue.language.lowering import effects
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope
from dialogue.language.typechecking.state import default_value
from dialogue.language.typechecking.symbols import Symbols

T = TypeVar("T")


class Embedding:
    def __init__(self, symbols: Symbols, embed: s.Embed, inner: Rules, types: dict[str, t.Type]) -> None:
        self.node = embed.name
        self.name = embed.name.text
        self._inner = inner
        # Until a move opens it, what depends on its parameters has no value.
        unset = {n: v for n, v in inner.variables.items() if v.start is None or x.reads(v.start)}
        self._types = {n: t.maybe(v.type) for n, v in unset.items() if default_value(v.type) == x.NONE}
        self.rules = rules = replace(
            inner,
            stores={each.name: each for each in self._renamed(tuple(inner.stores.values()))},
            hosts={each.name: each for each in self._renamed(tuple(inner.hosts.values()))},
            locutions={each.name: each for each in self._renamed(tuple(inner.locutions.values()))},
            endings=self._renamed(inner.endings),
            disclosures=frozenset(map(self._disclosure, inner.disclosures)),
            embedded_roles=tuple(map(self._prefixed, (*inner.roles, *inner.embedded_roles))),
        )
        self.is_open = Var(f"{self.name}-open", t.BOOL)
        self.running = x.all_of(self.is_open, x.negate(rules.over))
        self._begun = Var(f"{self.name}-begun", t.BOOL)
        self.requirements: list[Requirement] = []  # the inner ones that the outer setting must meet
        variables = [Variable(each.name, t.BOOL, x.FALSE) for each in (self.is_open, self._begun)]
        outcome = x.If(self._begun, rules.outcome, x.NONE, rules.outcome.type)
        for name, each in inner.variables.items():
            start = default_value(each.type) if name in unset else each.start
            type = self._types.get(name, each.type)
            variables.append(replace(self._renamed(each), type=type, start=start, kind="var"))
        self._declare(symbols, symbols.derived, {self.name: self.running, f"{self.name}-outcome": outcome})
        self._declare(symbols, symbols.variables, {variable.name: variable for variable in variables})
        self._declare(
            symbols, symbols.stores, {name: store for name, store in rules.stores.items() if name != IDS}
        )
        self._declare(symbols, symbols.hosts, rules.hosts)
        for name, type in types.items():
            if name not in ("Role", "Phase") and symbols.types.setdefault(name, type) != type:
                cause = f"{inner.name} means another type by {name}"
                symbols.error(embed, "duplicate", cause, f"Rename this spec's {name}, or leave it out.")
        symbols.used.update(types)

    def _declare(self, symbols: Symbols, table: dict[str, T], entries: dict[str, T]) -> None:
        """Puts the entries in one of the outer spec's tables, unless their names are taken."""
        for name, entry in entries.items():
            what = "embedded dialogue" if name == self.name else "part of it"
            if symbols.declare(self.node, what, name):
                table[name] = entry
                if isinstance(entry, Store | Variable) and entry.seen_by is not None:
                    symbols.private.add(name)

    def node_of(self, locution: str) -> s.Name:
        """A name for one of its locutions, which the outer spec's text does not declare."""
        return s.Name(Place(Source(self.node.place.source.name, locution), 0, len(locution)))

    def around(self, inner: Locution, outer: Locution) -> Locution:
        """One of its locutions, with what the outer spec adds to it."""
        reason = (f"no {self.name} dialogue is open",)
        opened = Guard("embedded", self.is_open, reason, f"the {self.name} dialogue is open")
        own = (replace(each, rule="embedded") if each.rule == "ended" else each for each in inner.guards)
        parameters = {each.name: each for each in outer.parameters} | {p.name: p for p in inner.parameters}
        return replace(
            inner,
            parameters=tuple(parameters.values()),
            guards=(opened, *own, *outer.guards),
            effects=inner.effects + outer.effects,
            seen_by=inner.seen_by if outer.seen_by is None else (*(inner.seen_by or ()), *outer.seen_by),
        )

    def waiting(self, closes: Expr) -> Guard:
        """The guard that makes a locution of the outer spec wait, unless it `closes` this dialogue."""
        leaves = x.all_of(closes, self.rules.may_stop)
        reason = f"the {self.name} dialogue " + ("comes first" if closes == x.FALSE else "may not stop here")
        text = f"no {self.name} dialogue is under way"
        if closes != x.FALSE:
            text += ", or it may stop"
        return Guard("embedded", x.any_of(x.negate(self.running), leaves), (reason,), text)

    def lower(
        self, check: Checker, clause: s.OpenOrClose, scope: Scope, when: Expr
    ) -> tuple[list[Effect], list[Guard]]:
        """`open`, which starts it afresh; or `close`, which leaves its state to be read."""
        if clause.verb == "close":
            for argument in clause.arguments:
                check.error(argument, "arguments", "close takes no arguments", "Remove them.")
            return [Assign(self.is_open.name, x.FALSE, when, clause.words)], []
        check.symbols.written.add(self.name)
        values, guards = self._given(check, clause.arguments, scope, when)
        found: list[Effect] = [Assign(self.is_open.name, x.TRUE, when, clause.words)]
        found.append(Assign(self._begun.name, x.TRUE, when))
        for each in sorted(self._inner.variables.values(), key=lambda each: each.kind != "parameter"):
            if each.name not in values and each.start is None:
                hint = f"Write `open {self.name}({each.name} = ...)`."
                check.error(clause, "arguments", f"{self._inner.name} needs its {each.name}", hint)
            start = x.rewrite(
                each.start or x.NONE, lambda e: values.get(e.name) if isinstance(e, Var) else None
            )
            found.append(Assign(self._prefixed(each.name), values.setdefault(each.name, start), when))
        for store in (
            each for each in self.rules.stores.values() if each.kind != "fact" and each.name != IDS
        ):
            row = tuple(check.fresh(column.name, column.type) for column in store.columns)
            found.append(Change("remove", store.name, row, row, x.all_of(when, x.Holds(store.name, row))))
        return found, [*guards, *self._required(check, clause, values, when)]

    def _required(
        self, check: Checker, clause: s.OpenOrClose, values: dict[str, Expr], when: Expr
    ) -> Iterator[Guard]:
        """A requirement on values that only the move gives is a guard. Any other is one of the setting."""
        given = {self._prefixed(name): value for name, value in values.items()}
        state = check.symbols.stores | check.symbols.variables
        for inner in self._renamed(self._inner.requirements):
            each = rebuilt(inner, lambda e: given.get(e.name, e) if isinstance(e, Var) else e)
            about = each.condition, *(each.parts or ())
            moving = set(x.free(*about).values()) - set((each.parts or ())[:1])
            if not moving and all(state[name].kind in ("fact", "parameter") for name in x.reads(*about)):
                self.requirements.append(each)
            elif each.parts:
                cause = (
                    f"{self._inner.name} has a requirement on each part of a term, which no guard can test"
                )
                check.error(clause, "misplaced", cause, "Give it a constant, or a parameter of this spec.")
            else:
                yield Guard(
                    "embedded", x.implies(when, each.condition), each.reason, "its requirements are met"
                )

    def _given(
        self, check: Checker, arguments: tuple[s.Expression, ...], scope: Scope, when: Expr
    ) -> tuple[dict[str, Expr], list[Guard]]:
        settable = {name: each for name, each in self._inner.variables.items() if each.kind != "var"}
        values, guards = {}, []
        for argument in arguments:
            name, node = s.name_and_value(argument)
            if name.text not in settable:
                check.symbols.unknown(name, f"role or parameter of {self._inner.name}", settable)
                continue
            type = settable[name.text].type
            values[name.text] = value = sentences.pure(check, node, check.typed(node, scope, type))
            guards += effects.bounds(check, node, value, type, scope, (), when, name.text)
        cast = [value for name, value in values.items() if settable[name].kind == "role"]
        apart = (x.implies(x.given(a), x.negate(x.equal(a, b))) for n, a in enumerate(cast) for b in cast[:n])
        if (differ := x.implies(when, x.all_of(*apart))) != x.TRUE:
            reason = (f"one agent cannot have two roles in the {self.name} dialogue",)
            guards.append(Guard("embedded", differ, reason, "its roles go to different agents"))
        return values, guards

    def _disclosure(self, inner: Disclosure) -> Disclosure:
        target = inner.target if inner.target in (OUTCOME, ID) else self._prefixed(inner.target)
        return Disclosure(self._prefixed(inner.secret), target, inner.to_role)

    def _prefixed(self, name: str) -> str:
        return name if name == IDS else f"{self.name}-{name}"

    def _renamed(self, part: T) -> T:
        return renamed(part, self._prefixed, self._types)
