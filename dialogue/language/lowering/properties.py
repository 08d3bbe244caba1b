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
from dialogue.language.parsing.syntax import Node, parse_part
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

    def claims(self, heads: list[Node], main: Source, dropped: set[str]) -> Claims:
        found: dict[str, Property] = {}
        for head in (head for head in heads if head.kind in ("property", "lemma")):
            name = head.items[0]
            if name.text in (*found, *BUILT_IN, *OF_AGENTS, "reach"):
                self.check.error(name, "duplicate", f"there is a property {name.text} already", "Rename it.")
            elif name.text not in dropped and (lowered := self._property(head)):
                found[name.text] = lowered
        known: dict[str, frozenset[str]] = {}
        names = [*BUILT_IN, *(head.items[0].text for head in heads if head.kind == "property")]
        for name, locutions in (h.items for h in heads if h.kind == "known" and h.place.source == main):
            if name.text not in names:
                self.check.symbols.unknown(name, "property", names)
            elif name.text in found and found[name.text].kind == "sometimes":
                cause = f"{name.text} asks for an example, so no move can violate it"
                self.check.error(name, "misplaced", cause, "Write it as `always not ...`, or remove it.")
            known[name.text] = known.get(name.text, frozenset()).union(self._locutions(locutions))
        measures = [self._measure(node) for head in heads if head.kind == "measure" for node in head.items]
        return Claims(tuple(found.values()), known, tuple(measures))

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

    def _condition(self, node: Node, scope: Scope) -> tuple[Expr, Scope]:
        condition, inside = self.check.condition(node, scope)
        return sentences.pure(self.check, node, condition), inside

    def _property(self, head: Node) -> Property | None:
        name, whole, *fair = head.items
        text = " ".join(each.words for each in head.items[1:] if each)
        if head.kind == "lemma" and whole.kind != "temporal":
            return self._always(name.text, f"always {text}", whole, [], lemma=True)
        quantified, node = _peeled(whole)
        kind = "leads to" if node.kind == "leads" else node.items[0].text if node.kind == "temporal" else ""
        if not kind or (kind == "sometimes" and quantified) or (head.kind == "lemma" and kind != "always"):
            cause = "this does not say when its condition holds"
            hint = f"{_FORMS} Only `forall` may come first, and not before `sometimes`."
            self.check.error(whole, "property", cause, hint)
            return None
        if fair and fair[0] and kind in ("always", "sometimes"):
            self.check.error(fair[0], "misplaced", f"fairness makes no difference to `{kind}`", "Remove it.")
        if kind == "always":
            return self._always(name.text, text, node.items[1], quantified, head.kind == "lemma")
        if kind == "sometimes":
            return Property(name.text, "sometimes", text, self._condition(node.items[1], self.scope)[0])
        binders, ranges, scope = self.check.bind(_joined(quantified, whole), node, self.scope)
        premise = self._condition(node.items[0], scope)[0] if kind == "leads to" else x.TRUE
        goal = self._condition(node.items[1], scope)[0]
        locals = self.check.bound(whole, binders)
        form: Literal["eventually", "leads to"] = "leads to" if kind == "leads to" else "eventually"
        fairness = tuple(map(self._fairness, fair[0].items))
        premise = x.all_of(*ranges, premise)
        return Property(name.text, form, text, goal, premise, locals, fairness, goal=node.items[1].words)

    def _always(self, name: str, text: str, body: Node, outer: list[Node], lemma: bool) -> Property:
        check = self.check
        inner, node = _peeled(body)
        names = _joined(outer + inner, body)
        before = check.symbols.diagnostics.errors
        binders, ranges, scope = check.bind(names, node, self.scope)
        premise = None
        if node.kind == "implies":
            premise, scope = self._condition(node.items[0], scope)
        broken = x.negate(self._condition(node.items[1] if premise else node, scope)[0])
        locals = check.bound(names, binders) if check.symbols.diagnostics.errors == before else ()
        is_sound = check.symbols.diagnostics.errors == before
        conjuncts = list(self._conjuncts(node.items[1] if premise else node, scope)) if is_sound else []
        failure = check.drawn(names, locals, x.all_of(*ranges, premise or x.TRUE, broken), refute=True)
        if premise:
            premise = x.all_of(*ranges, premise)
            used = [each for each in locals if each.name in x.free(premise)]
            found = check.from_universe(used, premise)
            premise = None if found is None else x.exists(used, found)
        condition = x.negate(x.exists(locals, failure))
        parts = tuple(conjuncts) if conjuncts[1:] else ()
        return Property(name, "always", text, condition, premise, lemma=lemma, parts=parts)

    def _conjuncts(self, node: Node, scope: Scope) -> Iterator[tuple[str, Expr]]:
        """The parts of a condition that must all hold, in order. Each may rely on those before it."""
        match node.kind, node.items:
            case "group", (inner,):
                yield from self._conjuncts(inner, scope)
            case "and", (left, right):
                yield from self._conjuncts(left, scope)
                yield from self._conjuncts(right, self.check.condition(left, scope)[1])
            case "implies", (left, right):
                premise, inside = self.check.condition(left, scope)
                yield from ((text, x.implies(premise, each)) for text, each in self._conjuncts(right, inside))
            case _:
                yield node.words, self.check.condition(node, scope)[0]

    def _fairness(self, node: Node) -> Fairness:
        word, names = node.items
        if word.text not in ("weak", "strong"):
            self.check.symbols.unknown(word, "kind of fairness", ("weak", "strong"))
        return Fairness(word.text == "strong", self._locutions(names) or tuple(self.rules.locutions))

    def _locutions(self, names: Node) -> tuple[str, ...]:
        """Mechanisms may stand among them."""
        known = [*self.rules.locutions, *(self.rules.machine.mechanisms if self.rules.machine else ())]
        for name in names.items:
            if name.text not in known:
                self.check.symbols.unknown(name, "locution", known)
        return tuple(name.text for name in names.items)

    def _measure(self, node: Node) -> tuple[str, Expr]:
        value = sentences.pure(self.check, node, self.check.definite(node, self.scope))
        if not isinstance(value.type, t.Ints | t.SetOf) and value.type != t.NOTHING:
            hint = "Give a number that falls, or a set that shrinks."
            self.check.error(node, "type", f"a value of type {value.type} measures nothing", hint)
        return node.words, value


def _peeled(node: Node) -> tuple[list[Node], Node]:
    """The variables of the `forall`s that a condition starts with, and the rest of it."""
    if node.kind == "group":
        return _peeled(node.items[0])
    if node.kind == "quantifier" and node.items[0].text == "forall":
        more, body = _peeled(node.items[2])
        return [*node.items[1].items, *more], body
    return [], node


def _joined(binders: list[Node], whole: Node) -> Node:
    place = binders[0].place if binders else whole.place
    return Node(
        "binders", tuple(binders), Place(place.source, place.start, (binders or [whole])[-1].place.end)
    )
