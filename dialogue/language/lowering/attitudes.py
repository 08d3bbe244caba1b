"""Lowers `before` and `after`: the mental pre- and postconditions of locutions."""

from collections.abc import Iterator

from dialogue.core.attitudes import CONTENT, MentalCondition
from dialogue.core.errors import BadValue
from dialogue.core.protocol import Locution
from dialogue.core.terms import Term, read_term
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope

_ATTITUDES = ("bel", "b", "int", "i", "goal", "des")


def lower(
    check: Checker, declarations: list[s.Declaration], locutions: dict[str, Locution]
) -> dict[str, tuple[MentalCondition, ...]]:
    found: dict[str, tuple[MentalCondition, ...]] = {}
    for line in s.only(s.MentalCondition, declarations):
        for name in line.locutions:
            if name.text not in locutions:
                check.symbols.unknown(name, "locution", locutions)
            elif lowered := _condition(check, line, locutions[name.text]):
                found[name.text] = (*found.get(name.text, ()), lowered)
    return found


def _condition(check: Checker, line: s.MentalCondition, locution: Locution) -> MentalCondition | None:
    formula, negated = line.formula, line.negated
    before = line.when == "before"
    others = tuple(other.text for other in line.others)
    try:
        template = read_term(formula.text[1:-1])
    except BadValue as error:
        check.error(formula, "syntax", f"this formula {error}", "Write, say, `(Bel ?speaker ?claim)`.")
        return None
    own = [each.name for each in locution.locals]
    for name in _holes(template):
        if name not in (*own, *others, CONTENT):
            cause = f"?{name} is not the speaker, nor a parameter of {locution.name}"
            check.error(
                formula, "unknown-name", cause, f"If it stands for each other agent, add `for {name}`."
            )
    for other in line.others:
        if other.text in own:
            check.error(other, "duplicate", f"the name {other.text} is taken", "Choose another.")
    if negated and not before:
        check.error(
            negated, "misplaced", "a postcondition is added to a mind", "Put `not` inside its attitude."
        )
    elif not before and not (len(template) == 3 and str(template[0]).lower() in _ATTITUDES):
        hint = "Start it with Bel, Int or Goal, and the agent whose mind it goes into."
        check.error(formula, "type", "a postcondition is one agent's attitude", hint)
    condition, _ = sentences.pure_condition(check, line.condition, Scope.of(locution.locals))
    text = f"{line.when}: {line.words.partition(':')[2].strip()}"
    return MentalCondition(before, template, others, condition, bool(negated), text)


def _holes(term: Term) -> Iterator[str]:
    if isinstance(term, tuple):
        yield from (name for part in term for name in _holes(part))
    elif term.startswith("?"):
        yield term[1:]
