"""Lowers `property`, `lemma`, `measure` and `known violation`."""

from collections.abc import Iterator
from threading import Lock
from typing import Literal

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr
from dialogue.core.properties import BUILT_IN, OF_AGENTS, Claims, Fairness, Property
from dialogue.core.protocol import Rules
from dialogue.language.diagnostics import Diagnostics, Place, Source, SpecError
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse_part
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope

_FORMS = "Write `always C`, `sometimes C`, `eventually C` or `C leads to D`."


class Properties:
    def __init__(self, check: Checker, rules: Rules) -> None:
        self.check, self.rules, self._lock = check, rules, Lock()
        check.knows_universe = True
        status = {"may-stop": rules.may_stop, "over": rules.over, "outcome": rules.outcome}
        self.scope = Scope({name: each for name, each in status.items() if not check.resolves(name, Scope())})

    def claims(self, declarations: list[s.Declaration], main: Source, dropped: set[str]) -> Claims:
        found: dict[str, Property] = {}
        for line in declarations:
            if not isinstance(line, s.Property | s.Lemma):
                continue
            name = line.name
            if name.text in (*found, *BUILT_IN, *OF_AGENTS, "reach"):
                self.check.error(name, "duplicate", f"there is a property {name.text} already", "Rename it.")
            elif name.text not in dropped and (lowered := self._property(line)):
                found[name.text] = lowered
        known = self._known_violations(declarations, main, found)
        measures = [self._measure(node) for line in s.only(s.Measure, declarations) for node in line.values]
        return Claims(tuple(found.values()), known, tuple(measures))

    def _known_violations(
        self, declarations: list[s.Declaration], main: Source, properties: dict[str, Property]
    ) -> dict[str, frozenset[str]]:
        """The locutions to blame for each. A spec does not inherit these from those that it extends."""
        known: dict[str, frozenset[str]] = {}
        names = [*BUILT_IN, *(line.name.text for line in s.only(s.Property, declarations))]
        for line in s.only(s.KnownViolation, declarations):
            if line.place.source != main:
                continue
            name = line.property
            if name.text not in names:
                self.check.symbols.unknown(name, "property", names)
            elif name.text in properties and properties[name.text].kind == "sometimes":
                cause = f"{name.text} asks for an example, so no move can violate it"
                self.check.error(name, "misplaced", cause, "Write it as `always not ...`, or remove it.")
            known[name.text] = known.get(name.text, frozenset()).union(self._locutions(line.locutions))
        return known

    def reach(self, text: str) -> Property:
        """A question that is asked from outside the spec."""
        with self._lock:  # a loaded protocol is shared, and its checker keeps the errors of one text
            return self._reach(text)

    def _reach(self, text: str) -> Property:
        diagnostics = self.check.symbols.diagnostics = Diagnostics()
        node = parse_part(Place(Source("<condition>", text), 0, len(text)), "expr", diagnostics)
        condition = node and self._condition(node, self.scope)[0]
        if not node or not condition or diagnostics.errors:
            raise SpecError(diagnostics.all())
        return Property("reach", "sometimes", f"sometimes {node.words}", condition)

    def _condition(self, node: s.Expression, scope: Scope) -> tuple[Expr, Scope]:
        return sentences.pure_condition(self.check, node, scope)

    def _property(self, line: s.Property | s.Lemma) -> Property | None:
        name, text = line.name.text, line.body.words
        if isinstance(line, s.Lemma):
            return self._lemma(line)
        if line.assumptions:
            text += f" {line.assumptions.words}"
        quantified, node = _leading_foralls(line.body)
        match node:
            case s.Temporal(word="always"):
                self._refuse_fairness(line, node)
                return self._always(name, text, node.body, quantified, lemma=False)
            case s.Temporal(word="sometimes") if not quantified:
                self._refuse_fairness(line, node)
                return Property(name, "sometimes", text, self._condition(node.body, self.scope)[0])
            case s.Temporal(word="eventually") | s.LeadsTo():
                return self._liveness(line, text, quantified, node)
        self._report_no_form(line.body)
        return None

    def _lemma(self, line: s.Lemma) -> Property | None:
        """A lemma always holds, so it may leave out the word."""
        name, body = line.name.text, line.body
        if not isinstance(body, s.Temporal):
            return self._always(name, f"always {body.words}", body, [], lemma=True)
        if body.word == "always":
            return self._always(name, body.words, body.body, [], lemma=True)
        self._report_no_form(body)
        return None

    def _report_no_form(self, body: s.Expression) -> None:
        hint = f"{_FORMS} Only `forall` may come first, and not before `sometimes`."
        self.check.error(body, "property", "this does not say when its condition holds", hint)

    def _refuse_fairness(self, line: s.Property, node: s.Temporal) -> None:
        if line.assumptions:
            cause = f"fairness makes no difference to `{node.word}`"
            self.check.error(line.assumptions, "misplaced", cause, "Remove it.")

    def _liveness(
        self, line: s.Property, text: str, quantified: list[s.Binder], node: s.Temporal | s.LeadsTo
    ) -> Property:
        binders, ranges, scope = self.check.bind(_joined(quantified, line.body), node, self.scope)
        form: Literal["eventually", "leads to"]
        if isinstance(node, s.LeadsTo):
            form, written_goal = "leads to", node.goal
            premise, _ = self._condition(node.premise, scope)
        else:
            form, written_goal = "eventually", node.body
            premise = x.TRUE
        goal, _ = self._condition(written_goal, scope)
        locals = self.check.bound_locals(line.body, binders)
        fairness = tuple(map(self._fairness, line.assumptions.items)) if line.assumptions else ()
        premise = x.all_of(*ranges, premise)
        return Property(line.name.text, form, text, goal, premise, locals, fairness, goal=written_goal.words)

    def _always(
        self, name: str, text: str, body: s.Expression, outer: list[s.Binder], lemma: bool
    ) -> Property:
        check = self.check
        inner, node = _leading_foralls(body)
        names = _joined(outer + inner, body)
        before = check.symbols.diagnostics.errors
        binders, ranges, scope = check.bind(names, node, self.scope)
        premise = None
        if isinstance(node, s.Implies):
            premise, scope = self._condition(node.premise, scope)
            node = node.conclusion
        broken = x.negate(self._condition(node, scope)[0])
        locals = check.bound_locals(names, binders) if check.symbols.diagnostics.errors == before else ()
        is_sound = check.symbols.diagnostics.errors == before
        conjuncts = list(self._conjuncts(node, scope)) if is_sound else []
        failure = check.searchable(names, locals, x.all_of(*ranges, premise or x.TRUE, broken), refute=True)
        if premise:
            premise = x.all_of(*ranges, premise)
            used = [each for each in locals if each.name in x.free(premise)]
            found = check.from_universe(used, premise)
            premise = None if found is None else x.exists(used, found)
        condition = x.negate(x.exists(locals, failure))
        parts = tuple(conjuncts) if conjuncts[1:] else ()
        return Property(name, "always", text, condition, premise, lemma=lemma, parts=parts)

    def _conjuncts(self, node: s.Expression, scope: Scope) -> Iterator[tuple[str, Expr]]:
        """The parts of a condition that must all hold, in order. Each may rely on those before it."""
        match node:
            case s.Group(inner=inner):
                yield from self._conjuncts(inner, scope)
            case s.And(left=left, right=right):
                yield from self._conjuncts(left, scope)
                yield from self._conjuncts(right, self.check.condition(left, scope)[1])
            case s.Implies(premise=left, conclusion=right):
                premise, inside = self.check.condition(left, scope)
                yield from ((text, x.implies(premise, each)) for text, each in self._conjuncts(right, inside))
            case _:
                yield node.words, self.check.condition(node, scope)[0]

    def _fairness(self, node: s.Fairness) -> Fairness:
        word = node.strength
        if word.text not in ("weak", "strong"):
            self.check.symbols.unknown(word, "kind of fairness", ("weak", "strong"))
        return Fairness(word.text == "strong", self._locutions(node.locutions) or tuple(self.rules.locutions))

    def _locutions(self, names: tuple[s.Name, ...]) -> tuple[str, ...]:
        """Mechanisms may stand among them."""
        known = [*self.rules.locutions, *(self.rules.machine.mechanisms if self.rules.machine else ())]
        for name in names:
            if name.text not in known:
                self.check.symbols.unknown(name, "locution", known)
        return tuple(name.text for name in names)

    def _measure(self, node: s.Expression) -> tuple[str, Expr]:
        value = sentences.pure(self.check, node, self.check.definite(node, self.scope))
        if not isinstance(value.type, t.Ints | t.SetOf) and value.type != t.NOTHING:
            hint = "Give a number that falls, or a set that shrinks."
            self.check.error(node, "type", f"a value of type {value.type} measures nothing", hint)
        return node.words, value


def _leading_foralls(node: s.Expression) -> tuple[list[s.Binder], s.Expression]:
    """The variables of the `forall`s that a condition starts with, and the rest of it."""
    if isinstance(node, s.Group):
        return _leading_foralls(node.inner)
    if isinstance(node, s.Quantifier) and node.word == "forall":
        more, body = _leading_foralls(node.body)
        return [*node.binders.items, *more], body
    return [], node


def _joined(binders: list[s.Binder], whole: s.Expression) -> s.Binders:
    """The binders of several quantifiers as one list. An empty list takes the place of the whole."""
    if not binders:
        return s.Binders(whole.place, ())
    first, last = binders[0].place, binders[-1].place
    return s.Binders(Place(first.source, first.start, last.end), tuple(binders))
