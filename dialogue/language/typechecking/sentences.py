"""The sentences that tell an agent why it was refused."""

import re

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr, Local, Var
from dialogue.core.protocol import Sentence
from dialogue.language.diagnostics import Place
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse_part
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def written(check: Checker, reason: s.String, scope: Scope) -> Sentence:
    """The text after `else`, with the expressions in its braces."""
    where = reason.place
    parts: list[str | Expr] = []
    for piece in re.finditer(r"\{([^{}]+)\}|\\(.)|[^{\\]+|\{", reason.text[1:-1]):
        if piece[1] is None:
            parts.append(piece[2] or piece[0])
            continue
        place = Place(where.source, where.start + 1 + piece.start(1), where.start + 1 + piece.end(1))
        if node := parse_part(place, "expr", check.symbols.diagnostics):
            parts.append(public(check, node, check.value(node, scope), "a refusal"))
    return tuple(parts)


def needs(check: Checker, locution: str, text: str, condition: Expr) -> Sentence:
    """For a guard with no sentence of its own: the condition, and the values that it is about."""
    parts: list[str | Expr] = [f"{locution} needs {text}"]
    outer = x.free(condition)
    for node in dict.fromkeys(x.walk(condition)):
        local = isinstance(node, Local) and node.name in outer
        if isinstance(node, Local | Var) and (local or isinstance(node, Var)) and not _hidden(check, node):
            parts += [", but " if len(parts) == 1 else " and ", f"{node.name} is ", node]
    return tuple(parts)


def public(check: Checker, node: s.Node, value: Expr, shown_in: str) -> Expr:
    """For what any agent may come to see."""
    if hidden := _hidden(check, value):
        cause = f"{hidden[0]} is private, and {shown_in} would give it away"
        check.error(node, "private", cause, "Leave it out, or make it public.")
    return pure(check, node, value)


def pure_condition(
    check: Checker, node: s.Expression | s.Condition | None, scope: Scope
) -> tuple[Expr, Scope]:
    """Like `Checker.condition`, for where the host may not be asked."""
    condition, inside = check.condition(node, scope)
    if node:
        pure(check, node, condition)
    return condition, inside


def pure(check: Checker, node: s.Node, value: Expr) -> Expr:
    if x.asks_host(value):
        check.error(node, "misplaced", "only a guard may ask the host", "Move the question to a guard.")
    return value


def _hidden(check: Checker, value: Expr) -> list[str]:
    return sorted(x.reads(value) & check.symbols.private)
