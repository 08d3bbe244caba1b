"""The verifier's findings as text."""

import json
import textwrap
from collections.abc import Iterator
from functools import partial

from dialogue.core.names import counted, listed
from dialogue.core.notation import printable, write_move
from dialogue.core.properties import BUILT_IN
from dialogue.core.protocol import Rules
from dialogue.verify.results import LOOP, Finding, Verification, in_words

_WIDTH = 110
_SHOWN = 15  # moves at each end of a long dialogue


def verification(result: Verification, rules: Rules) -> Iterator[str]:
    if result.sizes:
        states = "" if result.states is None else f": {counted(result.states, 'state')}"
        yield from (printable(f"{result.protocol} with {in_words(result.sizes)}{states}"), "")
    width = max(len(each.name) for each in result.properties)
    shown: dict[str, str] = {}
    for each in result.properties:
        head = f"{each.name:<{width}}  {each.verdict:<8}  "
        steps = each.steps or _steps(each, rules)
        if (
            len(steps) > 6
            and (first := shown.setdefault(repr([steps, each.setting]), each.name)) != each.name
        ):
            steps = [f"the same dialogue as for {first}"]
        for line in _lines(each, steps, max(40, _WIDTH - len(head)), bounds=not result.sizes):
            yield head + printable(line)
            head = " " * len(head)
    notes = bounds_note(result.bounds)
    yield from [""] * bool(notes + result.notes)
    yield from (f"note: {printable(note)}" for note in notes + result.notes)


def bounds_note(bounds: dict[str, str]) -> list[str]:
    return [f"the search kept to these bounds: {_bounds(bounds)}"] if bounds else []


def _steps(finding: Finding, rules: Rules) -> list[str]:
    steps = [write_move(move, rules.locutions[move["locution"]]) for move in finding.trace or ()]
    if finding.loop_start:
        steps.insert(finding.loop_start, LOOP)
    return steps


def explanation(finding: Finding, bounds: bool) -> str:
    words = ["The spec declares this as known."] * finding.known + [finding.explanation]
    if bounds and finding.bounds and not (finding.witnessed or finding.verdict == "violated"):
        words.append(f"The search kept to these bounds: {_bounds(finding.bounds)}.")
    if finding.trace is not None and not (finding.shortest or finding.endless):
        words.append("There may be a shorter dialogue.")
    return " ".join(words)


def _lines(finding: Finding, steps: list[str], width: int, bounds: bool) -> Iterator[str]:
    wrap = partial(textwrap.wrap, width=width, break_on_hyphens=False)
    if finding.name not in BUILT_IN and (finding.trace is not None or finding.verdict == "violated"):
        yield from wrap(finding.says)
    yield from wrap(explanation(finding, bounds))
    for kind, values in finding.setting.items():
        for name, value in values.items():
            yield f"  given the {kind[:-1]} {name} = {json.dumps(value, ensure_ascii=False)}"
    if len(steps) > 3 * _SHOWN:
        middle = steps[_SHOWN:-_SHOWN]
        gap = [f"… {len(middle):,} more here; --save writes all the moves …", *[LOOP] * (LOOP in middle)]
        steps = [*steps[:_SHOWN], *gap, *steps[-_SHOWN:]]
    loop = steps.index(LOOP) if LOOP in steps else len(steps)
    yield from ("  " * (1 + (n > loop)) + step for n, step in enumerate(steps))
    if finding.state:
        yield from wrap(f"There, {'; '.join(finding.state)}.")


def _bounds(bounds: dict[str, str]) -> str:
    return listed((f"{name} ({said})" for name, said in bounds.items()), "and")
