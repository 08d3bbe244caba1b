"""Terms in backquotes: building one, and matching a value against one. `?p` is the spec's own p."""

from typing import TYPE_CHECKING

from dialogue.core import expressions as x
from dialogue.core.errors import BadValue
from dialogue.core.expressions import Const, Expr, Op
from dialogue.core.terms import Term, read_term
from dialogue.core.types import BOOL, INT, NOTHING, TERM, present
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.scope import MISTAKE, Scope

if TYPE_CHECKING:
    from dialogue.language.typechecking.expressions import Checker


def build(check: "Checker", node: s.Term, scope: Scope) -> Expr:
    def lower(term: Term) -> Expr:
        if isinstance(term, tuple):
            parts = tuple(map(lower, term))
            constants = tuple(part.value for part in parts if isinstance(part, Const))
            return Const(constants, TERM) if len(constants) == len(parts) else Op("list", parts, TERM)
        if not term.startswith("?"):
            return Const(term, TERM)
        if not check.resolves(term[1:], scope):
            hint = "Name a value of type Term. Only a pattern after `matches` makes new names."
            check.error(node, "unknown-name", f"there is no term called {term[1:]}", hint)
            return MISTAKE
        return _spliced(check, node, term[1:], scope)

    return lower(_read(check, node))


def match(check: "Checker", subject: s.Expression, pattern: s.Expression, scope: Scope) -> tuple[Expr, Scope]:
    """The test, and the scope in which the pattern's new names stand for parts of the subject."""
    if not isinstance(pattern, s.Term):
        check.error(pattern, "type", "a pattern must follow `matches`", "Write, say, `(implies ?p ?q)`.")
        return MISTAKE, scope
    tests: list[Expr] = []

    def visit(term: Term, value: Expr, scope: Scope) -> Scope:
        if isinstance(term, tuple):
            tests.append(x.equal(Op("arity", (value,), INT), x.integer(len(term))))
            for place, part in enumerate(term):
                scope = visit(part, Op("part", (value, x.integer(place)), TERM), scope)
        elif not term.startswith("?"):
            tests.append(x.equal(value, Const(term, TERM)))
        elif check.resolves(term[1:], scope):
            tests.append(Op("==", (value, _spliced(check, pattern, term[1:], scope)), BOOL))
        elif term != "?_":
            return scope.naming({term[1:]: value})
        return scope

    value = check.typed(subject, scope, TERM)
    inside = visit(_read(check, pattern), value, scope)
    return x.all_of(x.given(value), *tests), inside


def _read(check: "Checker", node: s.Term) -> Term:
    try:
        return read_term(node.text[1:-1])
    except BadValue as error:
        check.error(node, "syntax", f"this term {error}", "Write, say, `(implies ?p ?q)`.")
        return ()


def _spliced(check: "Checker", node: s.Term, name: str, scope: Scope) -> Expr:
    value = check.lookup(node, name, scope, TERM) or MISTAKE
    if present(value.type) not in (TERM, NOTHING) or scope.may_be_none(value):
        cause = f"?{name} is of type {value.type}, and only a Term can be part of a term"
        check.error(node, "type", cause, "Declare it as a Term, or use another name.")
        return MISTAKE
    return value
