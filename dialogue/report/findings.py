"""Findings and summaries, for a terminal."""

from collections.abc import Callable, Iterator

from dialogue.checking.expectations import Results
from dialogue.checking.findings import Insincere, Report, Unfinished, Unreadable, Violation
from dialogue.core.names import counted, fold, listed
from dialogue.core.notation import excerpt, printable, shortened, write_move, write_value
from dialogue.core.protocol import Rules
from dialogue.formats.records import Record, TranscriptError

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


def reason_and_advice(found: Violation | Unfinished) -> list[str]:
    """The reason; and what is legal now, if anything is."""
    if not found.legal_now:
        return [found.message]
    return [found.message.removesuffix(found.legal_now).rstrip(), found.legal_now]


def violation(found: Violation, rules: Rules, with_protocol: bool = False) -> str:
    place = f"{printable(found.file)}:{found.line}"
    what = f"move {found.move}{where(found.conversation)}"
    lines = [
        f"{place}: {f'at {what}, a silence' if found.silent else what} breaks {found.rule}"
        + f" of {found.protocol}" * with_protocol
        + (", but takes effect" if found.late and not found.silent else "")
        + ("" if found.first else " (perhaps only because of an earlier violation)"),
        move(found.record, rules),
        *reason_and_advice(found),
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
    yield headline(report)
    yield from (f"  {label:<12}{text}" for label, text in summary_rows(report))


def headline(report: Report) -> str:
    violations, missed = sum(report.by_rule.values()), sum(each.moves for each in report.not_checked)
    unfinished = report.outcomes.get("unfinished", 0)
    counts = [
        (violations, counted(violations, "violation")),
        (unfinished, f"{unfinished:,} unfinished"),
        (report.insincere_moves, f"{report.insincere_moves:,} insincere"),
        (missed, f"{counted(missed, 'move')} not checked"),
        (len(report.unreadable), f"{len(report.unreadable):,} unreadable"),
    ]
    faults = ", ".join(text for count, text in counts if count)
    verdict = faults or ("no violation found" if report.unchecked else "all legal and complete")
    size = f"{counted(report.moves, 'move')} in {counted(report.conversations, 'conversation')}"
    return f"{report.protocol}: {size}: {verdict}"


def summary_rows(report: Report) -> Iterator[tuple[str, str]]:
    """Each with its label."""
    protocols = {} if report.protocol in report.protocols else report.protocols
    for label, counts in (
        ("protocols", protocols),
        ("outcomes", report.outcomes),
        ("violations", report.by_rule),
    ):
        if counts:
            ranked = sorted(counts.items(), key=lambda pair: -pair[1])
            yield label, ", ".join(f"{name} {number:,}" for name, number in ranked)
    if report.skipped:
        yield "skipped", f"{counted(report.skipped, 'record')}, by the filters"
    if report.unreadable:
        places = [f"{each.file}:{each.line}" if each.line else each.file for each in report.unreadable[:5]]
        yield "unreadable", printable(", ".join([*places, "…"] if report.unreadable[5:] else places))
    for each in report.not_checked[:20]:
        yield (
            "not checked",
            printable(f"{counted(each.moves, 'move')}, from {each.file}:{each.line} on: {each.reason}"),
        )
    for rule, lacks in report.lacking.items():
        if lacks != "protocol":
            yield "unchecked", f"{rule}, for lack of {_LACKS[lacks]}"
    for answer in report.answers:
        label = {True: "follows", False: "not implied", None: "unknown"}[answer.follows]
        yield label, printable(f"{answer.formula}{where(answer.conversation)}")
    yield from (("note", note) for note in report.notes)


def test_results(results: Results) -> Iterator[str]:
    for failure in results.failures:
        yield f"{printable(failure.file)}:{failure.line}: {failure.message}"
    failed = len({failure.file for failure in results.failures})
    yield f"{results.protocol}: {counted(len(results.passed), 'transcript')} passed, {failed} failed"
    if results.unchecked:
        yield f"  unchecked, for lack of a host predicate or of times: {listed(results.unchecked, 'and')}"
    rules = listed(results.unexercised, "and")
    yield f"  no transcript exercises {rules}" if results.unexercised else "  every rule is exercised"
