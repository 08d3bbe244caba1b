"""Lowers one locution. Its guards are judged in the order in which `lower` lists them."""

import re
from typing import assert_never

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import (
    IDS,
    MOVE_TIME,
    SPEAKER,
    Change,
    Effect,
    Guard,
    Locution,
    Parameter,
    Turnstile,
    operands,
)  # fmt: skip
from dialogue.language.lowering import effects
from dialogue.language.lowering.embedding import Embedding
from dialogue.language.lowering.floor import Floor
from dialogue.language.lowering.obligations import Obligation
from dialogue.language.lowering.parts import TO
from dialogue.language.lowering.signatures import Signature
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope
from dialogue.language.typechecking.state import sure_to_fit, viewers

MOVE_ID, REPLY_TO = Local("id", t.MOVE), Local("reply_to", t.Maybe(t.MOVE))


class LocutionBuilder:
    def __init__(
        self,
        check: Checker,
        signature: Signature,
        floor: Floor,
        dropped: set[str],
        embeddings: dict[str, Embedding],
    ) -> None:
        self.check, self.signature, self.floor, self.dropped = check, signature, floor, dropped
        self.name = signature.name.text
        envelope = (MOVE_ID, REPLY_TO, MOVE_TIME)
        unshadowed = (each for each in envelope if each.name not in check.symbols.declared)
        self.scope = Scope.of([SPEAKER, *unshadowed, *signature.parameters.values()])
        self.scope = self.scope.naming(floor.names)
        if floor.names and signature.parameters.get("to") != TO:
            hint = "Give it `to: Agent`; for all locutions at once, write `extend any(to: Agent)`."
            check.error(signature.name, "flow", f"{self.name} does not say whom it is for", hint)
        if floor.roles.names:
            self.scope = self.scope.naming({"role": floor.role()})
        self.clauses = [*signature.clauses, *(clause for edge in signature.edges for clause in edge.clauses)]
        self.guards: list[Guard] = []
        self.bounds: list[Guard] = []
        self.effects: list[Effect] = []
        self.embeddings, self.closes = embeddings, dict.fromkeys(embeddings, x.any_of())

    def lower(self, ended: list[Guard], obligations: list[Obligation], others: list[Signature]) -> Locution:
        check, signature = self.check, self.signature
        fields = {"reply_to": REPLY_TO, **signature.parameters}
        meetings = [each for owed in obligations for each in owed.meetings(self.name, fields, self.scope)]
        answers = x.any_of(*(answers for _, answers in meetings))
        at_once = [guard for obligation in obligations for guard in obligation.guards(answers)]
        # A locution's own clauses come first, so that its edges can use what they establish.
        scope = self._clauses(signature.clauses, self.scope, x.TRUE)
        for edge in signature.edges:
            self._clauses(edge.clauses, scope, self.floor.along(edge))
        waits = [each.waiting(self.closes[name]) for name, each in self.embeddings.items()]
        guards = [
            *ended,
            *(() if signature.embedding else waits + at_once),
            *self.floor.guards,
            *self.guards,
            *self.bounds,
        ]
        changes = [*(change for change, _ in meetings), *self.floor.effects(), *self.effects]
        parameters = self._parameters()
        seen_by = viewers(check, self.clauses, self.scope)
        read = x.free(
            *(guard.condition for guard in guards),
            *(part for guard in guards for part in guard.reason if not isinstance(part, str)),
            *(part for change in changes for part in (change.condition, *operands(change))),
            *(parameter.default for parameter in parameters if parameter.default),
            *(seen_by or ()),
        )
        if any(store.deadlines for store in check.symbols.stores.values()):
            read["time"] = MOVE_TIME
        parameters += [
            Parameter(each, implicit=True) for each in (MOVE_ID, REPLY_TO, MOVE_TIME) if each.name in read
        ]
        if "id" in read:
            reason = ("an earlier move already has the id ", MOVE_ID)
            guards.append(Guard("id", x.Not(x.Holds(IDS, (MOVE_ID,))), reason, "its id is new"))
            changes.append(Change("add", IDS, (MOVE_ID,)))
        assumes = tuple(self._assumptions(others))
        built = Locution(
            self.name,
            tuple(parameters),
            tuple(guards),
            tuple(changes),
            seen_by,
            assumes,
            self._turnstile(),
            self.floor.aside(),
        )
        inner = signature.embedding
        return inner.around(inner.rules.locutions[self.name], built) if inner else built

    def _clauses(self, clauses: list[s.Clause], scope: Scope, when: Expr) -> Scope:
        """Lowers the guards, and then the effects, which may rely on them. Returns where the guards hold."""
        actions: list[s.Change | s.Assign | s.OpenOrClose] = []
        for clause in clauses:
            match clause:
                case s.Guard():
                    if clause.rule.text not in self.dropped:
                        scope = self._guard(clause, scope, when)
                case s.Permission():
                    if clause.rule.text not in self.dropped:
                        permission = Guard(clause.rule.text, x.TRUE, (), "at any time", is_permission=True)
                        self.guards.append(permission)
                case s.Change() | s.Assign() | s.OpenOrClose():
                    actions.append(clause)
                case s.KeepTurn() | s.OutOfTurn():
                    if not self.floor.roles.turns and not self.check.symbols.broken:
                        hint = "Declare them: `turns a, b`."
                        self.check.error(clause, "misplaced", "this protocol has no turns", hint)
                case s.SeenBy() | s.Assumes() | s.Reads() | s.Written():
                    pass  # These are about the whole locution, and `lower` reads them.
                case s.Timing() | s.MetBy() | s.MayLapse():
                    self._misplaced(clause, "an `obligation`")
                case s.Edge():
                    self._misplaced(clause, "a `flow`")
                case s.Ending():
                    self._misplaced(clause, "no indentation")
                case _:
                    assert_never(clause)
        for action in actions:
            lowered, bounds = self._effects(action, scope, when)
            self.effects += lowered
            self.bounds += bounds
        return scope

    def _misplaced(self, clause: s.Clause, home: str) -> None:
        self.check.error(clause, "misplaced", "a locution cannot say this", f"It goes with {home}.")

    def _guard(self, guard: s.Guard, scope: Scope, when: Expr) -> Scope:
        """Adds the guard, and returns the scope in which it holds."""
        check, text = self.check, guard.test.words
        condition, inside = check.condition(guard.test, scope)
        reason = sentences.written(check, guard.reason, scope) if guard.reason else None
        reason = reason or sentences.needs(check, self.name, text, condition)
        needed = x.all_of(*(x.implies(when, part) for part in x.conjuncts(condition)))
        self.guards.append(Guard(guard.rule.text, needed, reason, text))
        return inside

    def _effects(
        self, action: s.Change | s.Assign | s.OpenOrClose, scope: Scope, when: Expr
    ) -> tuple[list[Effect], list[Guard]]:
        match action:
            case s.Change():
                return effects.change(self.check, action, scope, when)
            case s.Assign():
                return effects.assign(self.check, action, scope, when)
            case s.OpenOrClose():
                return self._open_or_close(action, scope, when)
            case _:
                assert_never(action)

    def _open_or_close(
        self, clause: s.OpenOrClose, scope: Scope, when: Expr
    ) -> tuple[list[Effect], list[Guard]]:
        check, name = self.check, clause.dialogue.text
        if name not in self.embeddings:
            hint = f"Declare it: `embed {name}: PROTOCOL`."
            check.symbols.unknown(clause.dialogue, "embedded dialogue", self.embeddings, hint)
        elif self.signature.embedding:
            check.error(
                clause, "misplaced", f"only this spec's own moves {clause.verb} a dialogue", "Add one."
            )
        else:
            closes = when if clause.verb == "close" else x.FALSE
            self.closes[name] = x.any_of(self.closes[name], closes)
            return self.embeddings[name].lower(check, clause, scope, when)
        return [], []

    def _parameters(self) -> list[Parameter]:
        check = self.check
        written = self.signature.declared.items if self.signature.declared else ()
        defaults = {parameter.name.text: parameter.default for parameter in written if parameter.default}
        parameters, within = [], self._within()
        for name, local in self.signature.parameters.items():
            default = None
            if node := defaults.get(name):
                default = sentences.public(
                    check, node, check.typed(node, self.scope, local.type), "a default"
                )
                sure_to_fit(check, node, default, t.maybe(local.type))
                if waiting := [other for other in x.free(default) if other in defaults]:
                    check.error(node, "cycle", f"{waiting[0]} has no value yet", "Declare it earlier.")
                if isinstance(local.type, t.Maybe):
                    check.error(node, "type", f"with a default, {name} is never absent", "Remove the ?.")
                del defaults[name]
            field, path = within.get(name, (None, ()))
            parameters.append(Parameter(local, default, node.words if node else "", within=field, path=path))
        return parameters

    def _within(self) -> dict[str, tuple[str, tuple[int | str, ...]]]:
        """For each parameter that `reads` names, the field in which to look for it, and any path."""
        found = {}
        for reads in s.only(s.Reads, self.clauses):
            self._require_parameter(reads.parameter)
            path = self._path(reads.path) if reads.path else ()
            found[reads.parameter.text] = reads.field.text, path
        return found

    def _path(self, node: s.String) -> tuple[int | str, ...]:
        steps = node.text[1:-1].split()
        if not steps or not all(re.fullmatch(r"[1-9][0-9]{0,5}|:.+", step) for step in steps):
            cause = "a path has places, counted from 1, and names that start with a colon"
            self.check.error(node, "type", cause, 'Write one such as "2 :name".')
            return ()
        return tuple(step if step.startswith(":") else int(step) for step in steps)

    def _assumptions(self, others: list[Signature]) -> list[tuple[str, Const]]:
        clauses = s.only(s.Assumes, self.clauses)
        if not clauses:
            return []
        foreign = {name: local for other in others for name, local in other.parameters.items()}
        foreign = {name: local for name, local in foreign.items() if name not in self.signature.parameters}
        found = []
        for clause in clauses:
            name, node = clause.parameter, clause.value
            if name.text not in foreign:
                self.check.symbols.unknown(name, "other locution's parameter", foreign)
            elif isinstance(value := self.check.typed(node, Scope(), foreign[name.text].type), Const):
                found.append((name.text, Const(value.value, foreign[name.text].type)))
            else:
                self.check.error(
                    node, "type", "what a locution assumes is a constant", "Use a guard instead."
                )
        return found

    def _turnstile(self) -> Turnstile | None:
        clauses = s.only(s.Written, self.clauses)
        if not clauses:
            return None
        written = clauses[0]
        names = [name for name in (written.support, written.sign, written.claim) if name]
        for name in names:
            self._require_parameter(name)
        if len({name.text for name in names}) < len(names):
            self.check.error(written, "duplicate", "a parameter is written once", "Name each once.")
        sign = written.sign.text if written.sign else None
        return Turnstile(written.support.text, sign, written.claim.text)

    def _require_parameter(self, name: s.Name) -> None:
        if name.text not in self.signature.parameters:
            self.check.symbols.unknown(name, f"parameter of {self.name}", self.signature.parameters)
