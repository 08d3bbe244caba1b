"""Lowers `end` (the dialogue is over) and `stop` (it may stop, or go on)."""

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr
from dialogue.core.protocol import STUCK, Ending, Guard
from dialogue.language.lowering.flow import Flow
from dialogue.language.lowering.parts import Parts
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def lower(check: Checker, declarations: list[s.Declaration], flow: Flow) -> tuple[Ending, ...]:
    """Final endings come first. A dialogue with no ending may stop anywhere."""
    endings = [ending for line in flow.endings for ending in _in_flow(check, line, flow)]
    endings += [_outside_flow(check, line, flow) for line in s.only(s.Ending, declarations)]
    return tuple(sorted(endings, key=lambda ending: not ending.final)) or (Ending(None, x.TRUE, False),)


def guards(endings: tuple[Ending, ...]) -> list[Guard]:
    return [
        Guard(
            "ended",
            x.negate(each.condition),
            ("the dialogue is over" + (f" ({each.outcome})" if each.outcome else ""),),
            "",
        )
        for each in endings
        if each.final
    ]


def _outside_flow(check: Checker, line: s.Ending, flow: Flow) -> Ending:
    condition, details = _condition_and_details(check, line)
    if not line.test or len(line.names) > 1:
        hint = f"Write `{line.word} OUTCOME when CONDITION`, or indent it under a `flow`."
        check.error(line, "ending", "an ending has one outcome and a condition", hint)
    final = line.word == "end"
    if not final:
        condition = x.all_of(condition, flow.at_rest)
    outcome = ", ".join(name.text for name in line.names)
    return Ending(outcome or None, condition, final, details, line.test.words if line.test else "")


def _in_flow(check: Checker, line: s.Ending, flow: Flow) -> list[Ending]:
    """An ending for each state that the line names."""
    condition, details = _condition_and_details(check, line)
    if not line.names:
        check.error(line, "ending", "in a flow, an ending names its states", f"Write `{line.word} STATE`.")
    endings = []
    for name in line.names:
        if name.text not in flow.states:
            check.symbols.unknown(name, "state", flow.type.values)
        if isinstance(flow, Parts):
            final = False  # Another part may yet begin.
            text = f"a part is at {name.text}, no part must go on"
        else:
            final = line.word == "end"
            text = f"the state is {name.text}" + (f" and {line.test.words}" if line.test else "")
        there = x.all_of(flow.at((name.text,)), condition, flow.at_rest)
        endings.append(Ending(name.text, there, final, details, text))
    return endings


def _condition_and_details(check: Checker, line: s.Ending) -> tuple[Expr, tuple[tuple[str, Expr], ...]]:
    """The condition may say `stuck`, and the details may not."""
    scope = Scope() if check.resolves("stuck", Scope()) else Scope({"stuck": STUCK})
    condition, inside = check.condition(line.test, scope)
    inside = Scope({name: value for name, value in inside.names.items() if value != STUCK}, inside.known)
    sentences.pure(check, line, condition)
    details = []
    for argument in line.details:
        name, value = s.name_and_value(argument)
        if not isinstance(name, s.Name):
            hint = f"Write `name = {name.words}`."
            check.error(argument, "arguments", "each part of an outcome has a name", hint)
        details.append((name.text, sentences.pure(check, value, check.value(value, inside))))
    return condition, tuple(details)
