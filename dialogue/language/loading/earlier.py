"""Puts a spec together as it was before a bundled spec in it changed, from the tokens of an edition."""

import re
from collections.abc import Iterator, Mapping

from dialogue.language.diagnostics import Diagnostics, Place, Source
from dialogue.language.loading import fingerprints
from dialogue.language.loading.spec import RuleText, Spec
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse, parse_part

# The signs of the grammar that a fingerprint's tokens split. Text in quotes is matched only to be skipped.
_SPLIT = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*") | (?P<term>`[^`]*`)
    | [<>=!]\ = | -\ > | \|\ -
    | (?:(?:-\ )?\d+\ )?\.\ \.(?:\ (?:-\ )?\d+)? | \d\ \.\ \d""",
    re.VERBOSE,
)


def with_fingerprint(spec: Spec, fingerprint: str) -> Spec | None:
    """None if no edition gives it that fingerprint, as when a file of the user's has changed."""
    for edition in fingerprints.editions():
        texts = {**spec.texts, **edition}
        if fingerprints.fingerprint_in(texts, spec.key) == fingerprint:
            return _gather(spec, texts, spec.key)
    return None


def rewritten(name: str, text: RuleText, today: Source | None = None) -> Source:
    """An edition keeps no sentences, so an obligation's timing has today's, if it is otherwise the same."""
    declarations = parse(today, Diagnostics()).declarations if today else ()
    clauses = (clause for each in declarations for clause in each.clauses)
    timings = {fingerprints.spaced(each): each.text for each in s.only(s.Timing, clauses)}
    return Source(name, "\n".join([f"protocol {name}", *_lines(text, timings)]))


def _gather(today: Spec, texts: Mapping[str, RuleText], key: str) -> Spec:
    """Only the rules, since properties and the like may speak of what came later."""
    whole = Spec(only_rules=True)
    for each in fingerprints.lineage(texts, key, set()):
        source = today.files.get(each)
        if source is None or today.texts[each] != texts[each]:
            source = rewritten(each, texts[each], source)
        file = parse(source, Diagnostics())
        whole.declarations += filter(_is_needed, file.declarations)
        whole.broken |= file.broken
        whole.sources.append(source)
        whole.embedded |= {name: _gather(today, texts, inner) for name, inner in texts[each].embeds.items()}
    return whole


def _is_needed(declaration: s.Declaration) -> bool:
    return fingerprints.is_rule(declaration) or isinstance(declaration, s.Header)


def _lines(text: RuleText, timings: Mapping[str, str]) -> Iterator[str]:
    """Tokens have no indentation, so the grammar tells a declaration from a clause."""
    in_flow = False
    for tokens in text.lines:
        line = timings.get(tokens) or _SPLIT.sub(_joined, tokens)
        head = parse_part(Place(Source("", line), 0, len(line)), "declaration", Diagnostics())
        # An ending may be either, but outside a flow it needs a condition.
        if head is None or (in_flow and isinstance(head, s.Ending) and not head.test):
            yield f"  {line}"
        else:
            in_flow = isinstance(head, s.Flow)
            yield line


def _joined(match: re.Match[str]) -> str:
    if match["term"]:
        return match["term"].replace("? ", "?")
    return match["quoted"] or match[0].replace(" ", "")
