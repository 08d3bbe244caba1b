"""Lowers `end` (the dialogue is over) and `stop` (it may stop, or go on)."""

from dialogue.core import expressions as x
from dialogue.core.protocol import STUCK, Ending, Guard
from dialogue.language.lowering.flow import Flow
from dialogue.language.lowering.parts import Parts
from dialogue.language.parsing.syntax import Node
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def lower(check: Checker, heads: list[Node], flow: Flow) -> tuple[Ending, ...]:
    endings = [ending for node in flow.endings for ending in _endings(check, node, flow, True)]
    endings += [
        ending for node in heads if node.kind == "ending" for ending in _endings(check, node, flow, False)
    ]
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


def _endings(check: Checker, node: Node, flow: Flow, in_flow: bool) -> list[Ending]:
    word, names, arguments, test = node.items
    scope = Scope() if check.resolves("stuck", Scope()) else Scope({"stuck": STUCK})
    condition, inside = check.condition(test, scope)
    inside = Scope({k: v for k, v in inside.names.items() if v != STUCK}, inside.known)
    sentences.pure(check, node, condition)
    details = []
    for argument in arguments.items:
        name, value = argument.items if argument.kind == "named" else (argument, argument)
        if name.kind != "NAME":
            check.error(
                argument, "arguments", "each part of an outcome has a name", f"Write `name = {name.words}`."
            )
        details.append((name.text, sentences.pure(check, value, check.value(value, inside))))
    final = word.text == "end"
    if not in_flow:
        if not test or len(names.items) > 1:
            hint = f"Write `{word.text} OUTCOME when CONDITION`, or indent it under a `flow`."
            check.error(node, "ending", "an ending has one outcome and a condition", hint)
        condition = condition if final else x.all_of(condition, flow.at_rest)
        return [Ending(names.text or None, condition, final, tuple(details), test.words)]
    if not names:
        check.error(node, "ending", "in a flow, an ending names its states", f"Write `{word.text} STATE`.")
    endings = []
    for name in names.items:
        if name.text not in flow.states:
            check.symbols.unknown(name, "state", flow.type.values)
        text = f"the state is {name.text}" + (f" and {test.words}" if test else "")
        if isinstance(flow, Parts):  # another part may yet begin
            final, text = False, f"a part is at {name.text}, no part must go on"
        there = x.all_of(flow.at((name.text,)), condition, flow.at_rest)
        endings.append(Ending(name.text, there, final, tuple(details), text))
    return endings
