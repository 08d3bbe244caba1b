"""Lowers `require`: what the parameters and facts must be like."""

from collections.abc import Iterator

from dialogue.core import expressions as x
from dialogue.core.expressions import Local
from dialogue.core.protocol import Requirement
from dialogue.core.types import TERM
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import Scope


def lower(check: Checker, declarations: list[s.Declaration]) -> Iterator[Requirement]:
    for line in s.only(s.Require, declarations):
        test, reason = line.test, line.reason
        parts = None
        scope = Scope()
        if line.part and line.whole:
            part = Local(line.part.text, TERM)
            parts = part, check.typed(line.whole, Scope(), TERM)
            scope = Scope.of([part])
        condition, _ = sentences.pure_condition(check, test, scope)
        state = check.symbols.stores | check.symbols.variables
        for read in sorted(x.reads(condition, *(parts or ())) & state.keys()):
            if state[read].kind not in ("fact", "parameter"):
                cause = f"a requirement is about parameters and facts, and {read} is neither"
                check.error(line, "misplaced", cause, "Make it a guard, or a property.")
        said = sentences.written(check, reason, scope) if reason else (f"it must be that {test.words}",)
        yield Requirement(condition, said, parts)
