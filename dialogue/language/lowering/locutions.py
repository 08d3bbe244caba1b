"""Lowers one locution. Its guards are judged in the order in which `lower` lists them."""

import re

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
from dialogue.language.parsing.syntax import Node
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

    def _clauses(self, clauses: list[Node], scope: Scope, when: Expr) -> Scope:
        check = self.check
        for clause in clauses:
            match clause.kind, clause.items:
                case (("guard" | "permission"), (rule, *_)) if rule.text in self.dropped:
                    pass
                case "guard", (rule, test, reason):
                    condition, inside = check.condition(test, scope)
                    said = sentences.written(check, reason, scope) if reason else None
                    said = said or sentences.needs(check, self.name, test.words, condition)
                    needed = x.all_of(*(x.implies(when, part) for part in x.conjuncts(condition)))
                    self.guards.append(Guard(rule.text, needed, said, test.words))
                    scope = inside
                case "permission", (rule,):
                    self.guards.append(Guard(rule.text, x.TRUE, (), "at any time"))
                case (("keep" | "out_of_turn"), _) if not self.floor.roles.turns and not check.symbols.broken:
                    check.error(
                        clause, "misplaced", "this protocol has no turns", "Declare them: `turns a, b`."
                    )
                case (("timed" | "met" | "lapses" | "edge" | "ending"), _):
                    home = {"edge": "a `flow`", "ending": "no indentation"}.get(
                        clause.kind, "an `obligation`"
                    )
                    check.error(clause, "misplaced", "a locution cannot say this", f"It goes with {home}.")
        for clause in clauses:
            if clause.kind in ("change", "assign", "opening"):
                lower = self._opening if clause.kind == "opening" else effects.lower
                lowered, bounds = lower(check, clause, scope, when)
                self.effects += lowered
                self.bounds += bounds
        return scope

    def _opening(
        self, check: Checker, clause: Node, scope: Scope, when: Expr
    ) -> tuple[list[Effect], list[Guard]]:
        verb, name, _ = clause.items
        if name.text not in self.embeddings:
            hint = f"Declare it: `embed {name.text}: PROTOCOL`."
            check.symbols.unknown(name, "embedded dialogue", self.embeddings, hint)
        elif self.signature.embedding:
            check.error(clause, "misplaced", f"only this spec's own moves {verb.text} a dialogue", "Add one.")
        else:
            self.closes[name.text] = x.any_of(
                self.closes[name.text], when if verb.text == "close" else x.FALSE
            )
            return self.embeddings[name.text].lower(check, clause, scope, when)
        return [], []

    def _parameters(self) -> list[Parameter]:
        check = self.check
        defaults = {
            each.items[0].text: each.items[2] for each in self.signature.declared.items if each.items[2]
        }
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
        found, parameters = {}, self.signature.parameters
        for name, field, path in (clause.items for clause in self.clauses if clause.kind == "reads"):
            if name.text not in parameters:
                self.check.symbols.unknown(name, f"parameter of {self.name}", parameters)
            found[name.text] = field.text, self._path(path) if path else ()
        return found

    def _path(self, node: Node) -> tuple[int | str, ...]:
        steps = node.text[1:-1].split()
        if not steps or not all(re.fullmatch(r"[1-9][0-9]{0,5}|:.+", step) for step in steps):
            cause = "a path has places, counted from 1, and names that start with a colon"
            self.check.error(node, "type", cause, 'Write one such as "2 :name".')
            return ()
        return tuple(step if step.startswith(":") else int(step) for step in steps)

    def _assumptions(self, others: list[Signature]) -> list[tuple[str, Const]]:
        if not any(clause.kind == "assumes" for clause in self.clauses):
            return []
        foreign = {name: local for other in others for name, local in other.parameters.items()}
        foreign = {name: local for name, local in foreign.items() if name not in self.signature.parameters}
        found = []
        for name, node in (clause.items for clause in self.clauses if clause.kind == "assumes"):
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
        for clause in self.clauses:
            if clause.kind == "written":
                names = [name for name in clause.items if name]
                for name in names:
                    if name.text not in self.signature.parameters:
                        self.check.symbols.unknown(
                            name, f"parameter of {self.name}", self.signature.parameters
                        )
                if len({name.text for name in names}) < len(names):
                    self.check.error(clause, "duplicate", "a parameter is written once", "Name each once.")
                return Turnstile(names[0].text, names[1].text if len(names) == 3 else None, names[-1].text)
        return None
