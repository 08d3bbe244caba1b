"""The page for `dialogue verify`: each property, with its counterexample or witness."""

from os import PathLike

from dialogue.core.names import counted
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting
from dialogue.report import verdicts
from dialogue.report.html import document
from dialogue.report.html.data import Entry, Note, Page, clipped
from dialogue.report.html.playback import Playback, ranked, standing
from dialogue.report.html.state import parts
from dialogue.verify.results import Finding, Verification, in_words
from dialogue.verify.start import Start

_STEPS = 500  # of a run with the agents' mechanisms


def write(path: str | PathLike[str], result: Verification, program: Program, start: Start) -> None:
    entries, pieces = [], []
    for finding in sorted(result.properties, key=lambda each: (not each.fails, each.verdict != "violated")):
        entries.append(entry := _entry(finding, result))
        if finding.trace is not None:
            wanted = ranked(len(finding.trace), [finding.loop_start or 0])
            playback = Playback(_referee(finding, program, start), wanted)
            for number, move in enumerate(finding.trace, playback.referee.move_count + 1):
                playback.play(move, number)
            entry.parts, entry.ending = parts(program.rules), _ending(finding, playback.referee)
            pieces += [(rank, entry, playback.pieces[n]) for rank, n in enumerate(wanted)]
    document.fill((entry, piece) for _, entry, piece in sorted(pieces, key=lambda each: each[0]))
    missing = sum(entry.moves - sum(piece.moves for piece in entry.pieces) for entry in entries)
    left_out = f"This report leaves out {counted(missing, 'move')} of long dialogues; --save writes them all."
    title, summary = _summary(result, start)
    document.write(path, Page(title, summary, "property", entries, left_out * bool(missing)))


def _referee(finding: Finding, program: Program, start: Start) -> Referee:
    if start.snapshot:
        return start.referee(program, {})
    given = start.setting(program.rules, {})
    given |= {kind: given[kind] | chosen for kind, chosen in finding.setting.items()}
    return program.referee(Setting(program, **given, without_hosts=True))


def _entry(finding: Finding, result: Verification) -> Entry:
    lines = [("Says", finding.says), ("Found", verdicts.explanation(finding, bounds=not result.sizes))]
    if steps := finding.steps:
        lines += [("" if n else "Whole run", step) for n, step in enumerate(steps[:_STEPS])]
        lines += [("", f"… and {len(steps) - _STEPS:,} more; --json has them")] * (len(steps) > _STEPS)
    kind = "violation" if finding.verdict == "violated" else ""
    what = "a counterexample" if kind else "an example"
    return Entry(
        finding.name,
        "" if finding.trace is None else f"{what} of {counted(len(finding.trace), 'move')}",
        [finding.verdict] + ["known"] * finding.known,
        bool(kind),
        moves=len(finding.trace or ()),
        opening=Note(kind, finding.verdict.capitalize(), [(k, clipped(text)) for k, text in lines if text]),
        loop=finding.loop_start,
    )


def _ending(finding: Finding, referee: Referee) -> Note:
    kind = "violation" if finding.verdict == "violated" else ""
    if finding.endless:
        return Note(kind, "The loop can be repeated for ever, though the state is never the same again")
    if finding.loop_start is not None:
        return Note(kind, "The state is as it was where the loop begins, so this can repeat for ever")
    lines = [("There", clipped("; ".join(finding.state)))] * bool(finding.state)
    return Note(kind, f"Here the dialogue is {standing(referee)}", lines)


def _summary(result: Verification, start: Start) -> tuple[str, list[tuple[str, str]]]:
    names: dict[str, list[str]] = {}
    for each in result.properties:
        names.setdefault(each.verdict, []).append(each.name + " (known)" * each.known)
    rows = [(verdict, ", ".join(each)) for verdict, each in names.items()]
    rows += [("sizes", in_words(result.sizes))] * bool(result.sizes)
    rows += [] if result.states is None else [("states", f"{result.states:,}")]
    notes = verdicts.bounds_note(result.bounds) + result.notes
    notes += ["each dialogue goes on from where an earlier one stands"] * bool(start.snapshot)
    faults = [f"{len(names[each])} {each}" for each in ("violated", "unknown") if each in names]
    title = f"{result.protocol}: {', '.join(faults) or 'no property is violated'}"
    return title, [(label, clipped(text)) for label, text in rows + [("note", note) for note in notes]]
