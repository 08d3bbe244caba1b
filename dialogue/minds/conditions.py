"""A locution's mental conditions, filled in for one move."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from dialogue import logic
from dialogue.core import types as t
from dialogue.core.attitudes import CONTENT
from dialogue.core.names import field_key
from dialogue.core.protocol import Locution
from dialogue.core.terms import Term, as_term, atom
from dialogue.core.values import absent, plain
from dialogue.referee.referee import Referee


class Filled(NamedTuple):
    before: bool
    negated: bool
    formula: Term


def of_move(
    referee: Referee,
    move: Mapping[str, Any],
    locution: Locution,
    values: Mapping[str, t.Value],
    agents: list[str],
) -> Iterator[Filled]:
    """The move is legal and yet to be made, and the referee has read it as this locution with these values.

    A condition on a value that the move lacks does not apply.
    """
    program = referee.program
    audience = referee.audience(move)
    others = [atom(a) for a in agents if a != values["speaker"] and (audience is None or a in audience)]
    terms = {field_key(name): as_term(str(raw)) for name, raw in move.items() if _is_content(name, raw)}
    for local in (each for each in locution.locals if values[each.name] is not None):
        value = plain(values[local.name], local.type)
        terms[local.name] = atom(value) if t.present(local.type) == t.AGENT else as_term(str(value))
    for each in program.rules.attitudes.get(locution.name, ()):
        if program.evaluate(each.condition, referee, values):
            for chosen in product(others, repeat=len(each.others)):
                with suppress(KeyError):
                    filled = _filled(each.template, terms | dict(zip(each.others, chosen, strict=True)))
                    yield Filled(each.before, each.negated, logic.formula(filled, lenient=True))


def _is_content(name: object, raw: object) -> bool:
    return isinstance(name, str) and field_key(name) == CONTENT and not absent(raw)


def _filled(template: Term, terms: Mapping[str, Term]) -> Term:
    if isinstance(template, tuple):
        return tuple(_filled(part, terms) for part in template)
    return terms[template[1:]] if template.startswith("?") else template
