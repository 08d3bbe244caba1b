"""Lowers `drop` and `rule`, which refer to guards, timings and properties by their names."""

from collections.abc import Iterator

from dialogue.core.protocol import BUILT_IN_RULES
from dialogue.language.loading.spec import Spec
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols


def dropped(symbols: Symbols, spec: Spec) -> set[str]:
    """The names after `drop`."""
    rules = list(_rule_names(spec))
    for name in rules:
        if name.text in BUILT_IN_RULES:
            symbols.error(name, "duplicate", f"{name.text} is a built-in rule", "Choose another name.")
    properties = [line.name for line in spec.declarations if isinstance(line, s.Property | s.Lemma)]
    known = dict.fromkeys(name.text for name in rules + properties)
    names = [name for line in s.only(s.Drop, spec.declarations) for name in line.rules]
    for name in names:
        # Where only the rules were kept, the name may be that of a property that was left out.
        if name.text not in known and not spec.only_rules:
            symbols.unknown(name, "rule", known)
    return {name.text for name in names}


def wording(symbols: Symbols, spec: Spec, dropped: set[str]) -> dict[str, str]:
    """The sentence that a `rule` line gives to each rule."""
    known = dict.fromkeys([*(name.text for name in _rule_names(spec)), *BUILT_IN_RULES])
    sentences = {}
    for line in s.only(s.Wording, spec.declarations):
        if line.rule.text not in known:
            symbols.unknown(line.rule, "rule", known, "Give a guard this name, or remove the line.")
        elif line.rule.text not in dropped:
            sentences[line.rule.text] = symbols.string(line.sentence)
    return sentences


def _rule_names(spec: Spec) -> Iterator[s.Name]:
    for declaration in spec.declarations:
        for line in declaration.clauses:
            for clause in line.actions if isinstance(line, s.Edge) else (line,):
                if isinstance(clause, s.Guard | s.Permission | s.Timing):
                    yield clause.rule
