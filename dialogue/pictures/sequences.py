"""Moves as a sequence diagram, with a lane for each agent."""

from collections.abc import Iterable
from unicodedata import normalize

from dialogue.core.names import counted
from dialogue.core.notation import write_move
from dialogue.formats.records import Record
from dialogue.pictures.dialogues import Dialogue
from dialogue.pictures.model import Label, Message, Sequence
from dialogue.report import findings
from dialogue.verify.results import LOOP, Finding

_LANES, _MOVES = 8, 40


def of_dialogue(dialogue: Dialogue) -> Sequence:
    """Of a long one, the first moves and the first faults."""
    moves, referee = dialogue.moves, dialogue.moves[0].referee
    faults = [n for n, judged in enumerate(moves) if judged.verdict.rule][: _MOVES // 4]
    shown = sorted(list(dict.fromkeys([*faults, *range(len(moves))]))[:_MOVES])
    found = Sequence(dialogue.name, [], [], dialogue.notes)
    for before, n in zip([-1, *shown], [*shown, len(moves)], strict=True):
        _skip(found, n - before - 1)
        for judged in moves[n : n + 1]:
            verdict, label = (
                judged.verdict,
                [f"{judged.number}: {findings.move(judged.move, dialogue.rules)}"],
            )
            if verdict.rule:
                label += f"{'LATE' if verdict.ok else 'REFUSED'} under {verdict.rule}", verdict.reason
            _add(found, judged.move, tuple(label), refused=not verdict.ok)
    if not dialogue.cut_short:
        owed = (each["message"] for each in referee.obligations()[:3])
        status = ": ".join(filter(None, [referee.status, referee.outcome]))
        found.messages.append(Message((status, *owed)))
    return found


def of_finding(finding: Finding, title: str, notes: Iterable[str]) -> Sequence:
    found, trace = Sequence(title, [], [], list(notes)), finding.trace or []
    for n, move in enumerate(trace[:_MOVES]):
        if n == finding.loop_start:
            found.messages.append(Message((LOOP if n else "over and over:",)))
        _add(found, move, (write_move(move, None),))
    _skip(found, len(trace) - _MOVES)
    if finding.state:
        found.messages.append(Message(tuple(finding.state)))
    return found


def _skip(sequence: Sequence, moves: int) -> None:
    if moves > 0:
        sequence.messages.append(Message((f"Summarised: {counted(moves, 'move')} left out",)))


def _add(sequence: Sequence, move: Record, label: Label, refused: bool = False) -> None:
    source, to = _lane(sequence.lanes, move.get("speaker")), move.get("to")
    target = None if to is None or isinstance(to, list | tuple) else _lane(sequence.lanes, to)
    sequence.messages.append(Message(label, source, None if target == source else target, refused))


def _lane(lanes: list[str], agent: object) -> int:
    name = normalize("NFC", str(agent).strip())
    if name not in lanes[:_LANES] and len(lanes) <= _LANES:
        lanes.append(name if len(lanes) < _LANES else "(all others)")
    return lanes.index(name) if name in lanes else _LANES
