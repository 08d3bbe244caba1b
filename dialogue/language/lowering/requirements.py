"""Lowers `require`: what the parameters and facts must be like."""

from collections.abc import Iterator

from dialogue.core import expressions as x
from dialogue.core.expressions import Local
from dialogue.core.protocol import Requirement
from dialogue.core.types import TERM
from dialogue.language.parsing.syntax import Node
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def lower(check: Checker, heads: list[Node]) -> Iterator[Requirement]:
    for head in (head for head in heads if head.kind == "require"):
        name, whole, test, reason = head.items
        parts = (Local(name.text, TERM), check.typed(whole, Scope(), TERM)) if name else None
        scope = Scope.of(parts[:1] if parts else ())
        condition = sentences.pure(check, test, check.condition(test, scope)[0])
        state = check.symbols.stores | check.symbols.variables
        for read in sorted(x.reads(condition, *(parts or ())) & state.keys()):
            if state[read].kind not in ("fact", "parameter"):
                cause = f"a requirement is about parameters and facts, and {read} is neither"
                check.error(head, "misplaced", cause, "Make it a guard, or a property.")
        said = sentences.written(check, reason, scope) if reason else (f"it must be that {test.words}",)
        yield Requirement(condition, said, parts)
