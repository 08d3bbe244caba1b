"""Lowers `map`: what each locution does on an argument map."""

from msgspec.structs import replace

from dialogue.core.acts import LINKS, WITHDRAWS, Act
from dialogue.core.protocol import Locution
from dialogue.language.parsing.syntax import Node
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def lower(check: Checker, heads: list[Node], locutions: dict[str, Locution]) -> dict[str, Locution]:
    found = dict(locutions)
    for head in (head for head in heads if head.kind == "map"):
        for name in head.items[0].items:
            if each := found.get(name.text):
                found[name.text] = replace(each, acts=(*each.acts, _act(check, head, each)))
            else:
                check.symbols.unknown(name, "locution", locutions)
    return found


def _act(check: Checker, head: Node, locution: Locution) -> Act:
    _, verb, first, second, test = head.items
    if second and verb.text not in (*LINKS, WITHDRAWS):
        check.symbols.unknown(verb, "link between claims", (*LINKS, WITHDRAWS))
    elif not second and verb.text in LINKS:
        check.error(verb, "arguments", f"{verb.text} links two claims", f"Write `{verb.text}(one, other)`.")
    condition, scope = check.condition(test, Scope.of(locution.locals))
    claims = (sentences.pure(check, node, check.value(node, scope)) for node in (first, second) if node)
    return Act(verb.text, tuple(claims), sentences.pure(check, test, condition))
