"""The report of a check, in an order that does not depend on which process counted what."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from dialogue.checking.findings import (
    Finding,
    Insincere,
    NotChecked,
    Report,
    Unfinished,
    Unreadable,
    Violation,
)
from dialogue.checking.totals import Totals
from dialogue.core.names import counted
from dialogue.core.notation import excerpt, printable
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.transcripts import advice
from dialogue.transcripts.transcript import Transcript

T = TypeVar("T")


def misread(transcripts: Sequence[Transcript], totals: Totals) -> Iterator[Unreadable]:
    """Mistakes in how the fields were taken, which show only once everything has been judged."""
    if read := [each for each in transcripts if each.moves]:
        for path in sorted(set.intersection(*(each.translator.unused_paths for each in read))):
            yield Unreadable(read[0].name, None, f"no move has {excerpt(path)}, which {option('map')} names")
    for transcript in (transcripts[order] for order in sorted(totals.untimed)):
        if transcript.lookalike_time and not transcript.dates.has_times:
            path, line = transcript.lookalike_time
            yield Unreadable(transcript.name, line, advice.about_time(path))


def report(
    protocol: str,
    transcripts: Sequence[Transcript],
    join: bool,
    totals: Totals,
    findings: Sequence[Finding],
    rules_of: Callable[[str], Rules],
) -> Report:
    orders = {each.name: each.order for each in reversed(transcripts)}
    violations = [each for each in findings if isinstance(each, Violation)]
    if any(each.silent for each in violations):  # a silence shows only when its log ends
        violations.sort(key=lambda each: (orders[each.file], each.move))
    unreadable = [each for each in findings if isinstance(each, Unreadable)]
    unreadable.sort(key=lambda each: (orders.get(each.file, len(transcripts)), each.line or 0))
    lacked_times = [transcripts[order] for order in totals.untimed]
    if join and lacked_times:
        lacked_times = list(transcripts)
    return Report(
        protocol=protocol,
        conversations=totals.conversations.total(),
        moves=sum(each.moves for each in transcripts) - totals.not_moves,
        skipped=sum(each.translator.skipped for each in transcripts),
        violations=violations,
        unfinished=[each for each in findings if isinstance(each, Unfinished)],
        unreadable=unreadable,
        insincere=[each for each in findings if isinstance(each, Insincere)],
        unchecked=sorted(totals.lacking),
        lacking=_by_name(totals.lacking),
        timed=any(each.dates.has_times for each in lacked_times),
        not_checked=_by_protocol(totals.not_checked, orders),
        protocols=_by_name(totals.conversations),
        outcomes=_by_name(totals.outcomes),
        by_rule=_by_name(totals.violations),
        insincere_moves=totals.insincere,
        notes=list(_notes(transcripts, totals, rules_of)),
    )


def _by_name(values: Mapping[str, T]) -> dict[str, T]:
    return {name: values[name] for name in sorted(values)}


def _by_protocol(not_checked: list[NotChecked], orders: Mapping[str, int]) -> list[NotChecked]:
    """One for each protocol that is lacking, with the place of its first move."""
    merged: dict[str | None, NotChecked] = {}
    for each in sorted(
        (each for each in not_checked if each.moves), key=lambda each: (orders[each.file], each.move)
    ):
        first = merged.get(each.protocol)
        merged[each.protocol] = replace(first, moves=first.moves + each.moves) if first else each
    return list(merged.values())


def _notes(
    transcripts: Sequence[Transcript], totals: Totals, rules_of: Callable[[str], Rules]
) -> Iterator[str]:
    for transcript in transcripts:
        yield from (printable(f"{transcript.name}: {note}") for note in transcript.notes)
    yield from dict.fromkeys(_about_fields(transcripts, totals, rules_of))
    for remark in sorted(totals.remarks.values(), key=lambda each: (each.place, each.text)):
        yield f"{remark.text} (and {remark.count - 1:,} more)" if remark.count > 1 else remark.text
    if shared := sorted(totals.shared_ids):
        examples = ", ".join([*map(excerpt, shared[:3]), *(["…"] if shared[3:] else [])])
        occurred = f"{counted(len(shared), 'conversation id')} ({examples}) occurred in several files"
        yield f"{occurred}, each of which stood alone; {option('join')} reads them as one log"


def _about_fields(
    transcripts: Sequence[Transcript], totals: Totals, rules_of: Callable[[str], Rules]
) -> Iterator[str]:
    # A platform's message may have any field, so only those of other files are worth a note.
    fields = dict.fromkeys(
        name for each in reversed(transcripts) if not each.has_messages for name in each.fields
    )
    for protocol in sorted(totals.conversations):
        ignored = {
            (locution, name): n
            for (of, locution, name), n in sorted(totals.ignored.items())
            if of == protocol
        }
        refused = [(locution, name) for of, locution, name in sorted(totals.refused) if of == protocol]
        yield from advice.notes(rules_of(protocol), fields, ignored, refused)
