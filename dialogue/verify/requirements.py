"""A spec's `require` lines, as conditions on the parameters and facts that were left open."""

from collections.abc import Callable, Sequence

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Op
from dialogue.core.protocol import Requirement, Rules
from dialogue.core.terms import parts
from dialogue.core.types import Value
from dialogue.verify.start import Start

_DEPTH, _WIDTH = 2, 3  # of the parts of an unknown term that z3 is told about
_Test = Callable[[Expr], Expr]


def among_terms(rules: Rules, start: Start, terms: Callable[[], Sequence[Value]]) -> Expr:
    """Exactly the requirements, where each open term is one of these."""

    def unknown(whole: Expr, test: _Test) -> Expr:
        known = (Const(each, t.TERM) for each in terms())
        return x.any_of(*(x.all_of(x.equal(whole, e), _of_parts(e, test, unknown)) for e in known))

    return x.all_of(*(_condition(each, start, unknown) for each in _open(rules, start)))


def implied(rules: Rules, start: Start) -> Expr:
    """What follows from the requirements, for any terms. It leaves out the deeper parts of an open term."""

    def unknown(whole: Expr, test: _Test, depth: int = _DEPTH) -> Expr:
        tests = [test(whole)]
        for place in map(x.integer, range(_WIDTH if depth else 0)):
            is_there = Op("<", (place, Op("arity", (whole,), t.INT)), t.BOOL)
            tests.append(x.implies(is_there, unknown(Op("part", (whole, place), t.TERM), test, depth - 1)))
        return x.all_of(*tests)

    return x.all_of(*(_condition(each, start, unknown) for each in _open(rules, start)))


def _open(rules: Rules, start: Start) -> list[Requirement]:
    """A setting that was given whole has been checked already."""
    return list(rules.requirements) if start.open(rules) else []


def _condition(requirement: Requirement, start: Start, unknown: Callable[[Expr, _Test], Expr]) -> Expr:
    if requirement.parts is None:
        return requirement.condition
    local, whole = requirement.parts

    def test(part: Expr) -> Expr:
        return x.rewrite(requirement.condition, lambda each: part if each == local else None)

    given = x.rewrite(whole, lambda each: start.variables.get(each.name) if isinstance(each, x.Var) else None)
    return _of_parts(given, test, unknown)


def _of_parts(whole: Expr, test: _Test, unknown: Callable[[Expr, _Test], Expr]) -> Expr:
    match whole:
        case Const(value):
            return x.all_of(*(test(Const(each, t.TERM)) for each in parts(value)))
        case Op("list", items):
            return x.all_of(test(whole), *(_of_parts(each, test, unknown) for each in items))
    return unknown(whole, test)
