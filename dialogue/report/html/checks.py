"""The page for `dialogue check`: chooses what to show, and plays only that again."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from itertools import zip_longest
from os import PathLike

from msgspec.structs import replace

from dialogue.checking.findings import Report
from dialogue.core.names import counted, fold
from dialogue.core.notation import printable, shortened
from dialogue.core.protocol import Rules
from dialogue.formats.records import Record
from dialogue.referee.referee import Referee
from dialogue.report import findings
from dialogue.report.html import document
from dialogue.report.html.data import Entry, Note, Page, clipped
from dialogue.report.html.playback import PIECE, Playback, ranked, standing
from dialogue.report.html.recording import Case, Kind, Mark, Recording
from dialogue.report.html.state import parts

_STEPS, _CONVERSATIONS = 40_000, 5_000  # the most that are described
_ESSENTIAL = 6  # pieces of each faulty conversation, before any has more
_ANSWERS, _ROWS = 20, 100  # in the summary


class CheckPage(Recording):
    """It observes a check, and can `write` the page afterwards."""

    def write(self, path: str | PathLike[str], report: Report) -> None:
        chosen = list(_within_limits(_by_worth(self.cases)))
        playbacks = self._played(chosen)
        entries = {case: _entry(case, playback.referee) for case, playback in playbacks.items()}
        document.fill((entries[case], playbacks[case].pieces[n]) for case, n in chosen)
        cases = sorted(entries, key=lambda case: (not case.faults, case.index))
        shown = [entries[case] for case in cases if entries[case].pieces]
        title, summary = _summary(report)
        document.write(path, Page(title, summary, "conversation", shown, self._left_out(shown, report)))

    def _played(self, chosen: list[tuple[Case, int]]) -> dict[Case, Playback]:
        wanted: dict[Case, list[int]] = {}
        for case, n in chosen:
            wanted.setdefault(case, []).append(n)
        playbacks = {case.index: Playback(_referee(case), pieces) for case, pieces in wanted.items()}
        for index, move, number, file, line, marks in self.replay(playbacks):
            case = self.cases[index]
            where = f", line {line}" if file == case.file else f", {printable(shortened(file))}:{line}"
            faults = [(each.to, _note(each, move, case.setting.program.rules)) for each in marks]
            playbacks[index].play(move, number, where, faults)
        return {case: playbacks[case.index] for case in wanted}

    def _left_out(self, shown: list[Entry], report: Report) -> str:
        cases = self.cases
        pieces = [piece for entry in shown for piece in entry.pieces]
        if not (moves := sum(case.moves for case in cases) - sum(piece.moves for piece in pieces)):
            return ""
        faulty = sum(bool(case.faults) for case in cases) - sum(entry.faulty for entry in shown)
        notes = sum(len(step.notes) for piece in pieces for step in piece.steps)
        faults = sum(report.by_rule.values()) + report.insincere_moves - notes
        partial = sum(entry.moves > sum(piece.moves for piece in entry.pieces) for entry in shown)
        what = [f"parts of {counted(partial, 'conversation')}"] * bool(partial)
        if whole := len(cases) - len(shown):
            what.insert(0, f"{counted(whole, 'conversation')} ({faulty:,} faulty)")
        return (
            f"To stay small, this report puts faults first, and leaves out {' and '.join(what)}: "
            f"{counted(moves, 'move')}, with {counted(faults, 'finding')} about them. "
            "The summary counts everything, and --json lists every finding."
        )


def _by_worth(cases: list[Case]) -> Iterator[tuple[Case, int]]:
    """The kinds of fault take turns, so that a rare one is not crowded out."""
    seen: Counter[Kind] = Counter()
    turn = {}
    for case in cases:
        if case.faults:
            if (earlier := min(seen[kind] for kind in case.faults)) < _CONVERSATIONS:
                turn[case] = earlier
            seen.update(case.faults.keys())
    faulty = sorted(turn, key=turn.__getitem__)
    for share in slice(_ESSENTIAL), slice(_ESSENTIAL, None):
        yield from ((case, n) for case in faulty for n in _pieces(case)[share])
    yield from ((case, n) for case in cases if not case.faults for n in _pieces(case))


def _pieces(case: Case) -> list[int]:
    turns = zip_longest(*(case.faults or {}).values())
    return ranked(case.moves, [place for turn in turns for place in turn if place is not None])


def _within_limits(pieces: Iterator[tuple[Case, int]]) -> Iterator[tuple[Case, int]]:
    steps, cases = 0.0, set()
    for case, n in pieces:
        cases.add(case)
        if steps >= _STEPS or len(cases) > _CONVERSATIONS:
            return
        steps += min(PIECE, case.moves - n * PIECE) * (1 + case.copies / case.moves)
        yield case, n


def _referee(case: Case) -> Referee:
    """Without hosts, which may be slow or answer differently a second time."""
    setting = copy(case.setting)
    setting.hosts = {}
    return setting.program.referee(setting)


def _entry(case: Case, referee: Referee) -> Entry:
    rules, kinds = case.setting.program.rules, case.faults or {}
    ending = Note("", f"The dialogue is {standing(referee)}")
    ending.lines = [(name, clipped(str(value))) for name, value in referee.outcome_details.items()]
    if case.unfinished:
        ending = Note("unfinished", "The dialogue is unfinished", _explained("Owed", case.unfinished))
    return Entry(
        clipped(case.file if case.id is None else case.id),
        clipped(f"{rules.name}, {counted(case.moves, 'move')}" + f", in {case.file}" * (case.id is not None)),
        list(dict.fromkeys(status for status, _ in kinds)) or ["no fault", *filter(None, [referee.outcome])],
        bool(kinds),
        list(dict.fromkeys(rule for _, rule in kinds if rule)),
        case.moves,
        parts(rules),
        ending=ending,
    )


def _note(mark: Mark, move: Record, rules: Rules) -> Note:
    if mark.status == "insincere":
        return Note(mark.status, "Legal, but insincere", [("Why", clipped(mark.message[0]))])
    title = f"Breaks {mark.rule}, " + ("but takes effect" if mark.status == "late" else "and changes nothing")
    if mark.silent:
        title = f"A debtor's silence breaks {mark.rule}"
    title += "" if mark.first else " (perhaps only because of an earlier violation)"
    said = rules.wording.get(mark.rule) or _conditions(rules, mark.rule, str(move["locution"]))
    return Note(mark.status, title, [("Rule", clipped(said))] * bool(said) + _explained("Why", mark.message))


def _conditions(rules: Rules, rule: str, locution: str) -> str:
    """For a rule that the spec does not put in words."""
    used = (each for each in rules.locutions.values() if fold(each.name) == fold(locution))
    guards = (guard.text for each in used for guard in each.guards if guard.rule == rule)
    timings = (timing.text for each in rules.obligations for timing in each.timings if timing.rule == rule)
    return "; ".join(dict.fromkeys(filter(None, [*guards, *timings])))


def _explained(label: str, message: list[str]) -> list[tuple[str, str]]:
    return list(zip((label, "Instead"), map(clipped, message), strict=False))


def _summary(report: Report) -> tuple[str, list[tuple[str, str]]]:
    rows = list(findings.summary_rows(replace(report, answers=report.answers[:_ANSWERS])))
    shown = [(label, clipped(text)) for label, text in rows[:_ROWS]]
    if more := len(report.answers[_ANSWERS:]) + len(rows[_ROWS:]):
        shown.append(("left out", f"{counted(more, 'more line')}; --json has them"))
    return findings.headline(report), shown
