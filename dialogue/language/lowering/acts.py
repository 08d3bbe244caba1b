"""Lowers `map`: what each locution does on an argument map."""

from msgspec.structs import replace

from dialogue.core.acts import LINKS, WITHDRAWS, Act
from dialogue.core.protocol import Locution
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def lower(
    check: Checker, declarations: list[s.Declaration], locutions: dict[str, Locution]
) -> dict[str, Locution]:
    found = dict(locutions)
    for line in s.only(s.Map, declarations):
        for name in line.locutions:
            if locution := found.get(name.text):
                found[name.text] = replace(locution, acts=(*locution.acts, _act(check, line, locution)))
            else:
                check.symbols.unknown(name, "locution", locutions)
    return found


def _act(check: Checker, line: s.Map, locution: Locution) -> Act:
    verb, first, second = line.verb, line.first, line.second
    if second and verb.text not in (*LINKS, WITHDRAWS):
        check.symbols.unknown(verb, "link between claims", (*LINKS, WITHDRAWS))
    elif not second and verb.text in LINKS:
        check.error(verb, "arguments", f"{verb.text} links two claims", f"Write `{verb.text}(one, other)`.")
    condition, scope = sentences.pure_condition(check, line.condition, Scope.of(locution.locals))
    claims = (sentences.pure(check, node, check.value(node, scope)) for node in (first, second) if node)
    return Act(verb.text, tuple(claims), condition)
