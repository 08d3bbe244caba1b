"""Findings and summaries, for a terminal."""

from collections.abc import Callable, Iterator

from dialogue.core.names import counted, fold, listed
from dialogue.core.notation import excerpt, printable, shortened, write_move, write_value
from dialogue.core.protocol import Rules
from dialogue.transcripts.expectations import Results
from dialogue.transcripts.findings import Insincere, Report, Unfinished, Unreadable, Violation
from dialogue.transcripts.records import Record, TranscriptError

_LACKS = {
    "time": "times",
    "order": "times that agree with the order of the moves",
    "host": "a host predicate (supply it with --host NAME=MODULE:FUNCTION)",
    "mind": "a speaker's mind, or of the time to reason about it",
}


def move(record: Record, rules: Rules, write: Callable[[str, object], str] | None = None) -> str:
    """The move in the papers' notation, without its notes."""
    name = str(record["locution"]).strip()
    locution = next((each for each in rules.locutions.values() if fold(each.name) == fold(name)), None)
    shown = {"speaker", "to", *(each.name for each in locution.parameters)} if locution else {"speaker"}
    fields = {key: value for key, value in record.items() if key in shown and value is not None}
    return write_move(fields | {"locution": printable(shortened(name))}, locution, write or _value)


def _value(_: str, value: object) -> str:
    return shortened(write_value(value)) if isinstance(value, str) else excerpt(value)


def where(conversation: str | None) -> str:
    return "" if conversation is None else f" in conversation {shortened(write_value(conversation))}"


def apart(message: str) -> list[str]:
    """The reason; and what is legal now, if the message says."""
    reason, cut, legal = message.rpartition(" Legal now")
    return [reason, cut.lstrip() + legal] if cut else [legal]


def violation(found: Violation, rules: Rules, with_protocol: bool = False) -> str:
    place = f"{printable(found.file)}:{found.line}"
    what = f"move {found.move}{where(found.conversation)}"
    lines = [
        f"{place}: {f'at {what}, a silence' if found.silent else what} breaks {found.rule}"
        + f" of {found.protocol}" * with_protocol
        + (", but takes effect" if found.late and not found.silent else "")
        + ("" if found.first else " (perhaps only because of an earlier violation)"),
        move(found.record, rules),
        *apart(found.message),
    ]
    return "\n  ".join(lines)


def insincere(found: Insincere, rules: Rules) -> str:
    head = f"{printable(found.file)}:{found.line}: move {found.move}{where(found.conversation)}"
    head += " is legal, but insincere"
    return "\n  ".join([head, move(found.record, rules), printable(found.message)])


def unfinished(found: Unfinished, with_protocol: bool = False) -> str:
    what = f"the {f'{found.protocol} ' * with_protocol}dialogue{where(found.conversation)}"
    return f"{printable(found.file)}: {what} is unfinished\n  {found.message}"


def unreadable(found: Unreadable) -> str:
    return str(TranscriptError(found.file, found.line, found.message))


def summary(report: Report) -> Iterator[str]:
    violations, open_ended = sum(report.by_rule.values()), report.outcomes.get("unfinished", 0)
    faults = [counted(violations, "violation")] * bool(violations) + [f"{open_ended:,} unfinished"] * bool(
        open_ended
    )
    faults += [f"{report.insincere_moves:,} insincere"] * bool(report.insincere_moves)
    if missed := sum(each.moves for each in report.not_checked):
        faults.append(f"{counted(missed, 'move')} not checked")
    faults += [f"{len(report.unreadable):,} unreadable"] * bool(report.unreadable)
    verdict = ", ".join(faults) or ("no violation found" if report.unchecked else "all legal and complete")
    size = f"{counted(report.moves, 'move')} in {counted(report.conversations, 'conversation')}"
    yield f"{report.protocol}: {size}: {verdict}"
    protocols = {} if report.protocol in report.protocols else report.protocols
    for label, counts in (
        ("protocols", protocols),
        ("outcomes", report.outcomes),
        ("violations", report.by_rule),
    ):
        if counts:
            ranked = sorted(counts.items(), key=lambda pair: -pair[1])
            yield f"  {label:<12}{', '.join(f'{name} {number:,}' for name, number in ranked)}"
    if report.skipped:
        yield f"  {'skipped':<12}{counted(report.skipped, 'record')}, by the filters"
    if report.unreadable:
        places = [each.file + f":{each.line}" * bool(each.line) for each in report.unreadable[:5]]
        yield printable(f"  {'unreadable':<12}{', '.join(places)}" + ", …" * (len(report.unreadable) > 5))
    for each in report.not_checked[:20]:
        first = f"from {each.file}:{each.line} on"
        yield printable(f"  {'not checked':<12}{counted(each.moves, 'move')}, {first}: {each.reason}")
    for rule, lacks in (each for each in report.lacking.items() if each[1] != "protocol"):
        yield f"  {'unchecked':<12}{rule}, for lack of {_LACKS[lacks]}"
    for answer in report.answers:
        label = {True: "follows", False: "not implied", None: "unknown"}[answer.follows]
        yield printable(f"  {label:<12}{answer.formula}{where(answer.conversation)}")
    for note in report.notes:
        yield f"  {'note':<12}{note}"


def test_results(results: Results) -> Iterator[str]:
    for failure in results.failures:
        yield f"{printable(failure.file)}:{failure.line}: {failure.message}"
    failed = len({failure.file for failure in results.failures})
    yield f"{results.protocol}: {counted(len(results.passed), 'transcript')} passed, {failed} failed"
    if results.unchecked:
        yield f"  unchecked, for lack of a host predicate or of times: {listed(results.unchecked, 'and')}"
    rules = listed(results.unexercised, "and")
    yield f"  no transcript exercises {rules}" if results.unexercised else "  every rule is exercised"
