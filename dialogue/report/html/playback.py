"""Plays a dialogue whose verdicts are known, and describes the pieces of it that are wanted."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from dialogue.core.errors import BadValue
from dialogue.core.notation import excerpt, printable, shortened, write_value
from dialogue.core.values import absent, read_text
from dialogue.formats.records import Record
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast
from dialogue.report import findings
from dialogue.report.html.data import Note, Piece, ShownMove, clipped
from dialogue.report.html.state import Watch

PIECE = 50  # moves
MOST_PIECES = 60  # of one dialogue
_RECEIVERS = 200

Fault = tuple[Any, Note]
"""With the `to` of the utterance that it concerns."""


def ranked(moves: int, marks: Sequence[int]) -> list[int]:
    """The pieces most worth showing: at the marks, at the ends, and then outwards from the first mark."""
    last = max(moves - 1, 0)
    marks = [*marks[:1], last, 0, *marks[1:]] if marks else [0, last]
    near = [min(max(mark + offset, 0), last) // PIECE for mark in marks for offset in (0, -10)]
    around = range(max(near[0] - MOST_PIECES, 0), min(near[0] + MOST_PIECES, last // PIECE + 1))
    return list(dict.fromkeys(near + sorted(around, key=lambda n: abs(n - near[0]))))[:MOST_PIECES]


class Playback:
    """The referee needs no host: a move that was refused is not put to it again."""

    def __init__(self, referee: Referee, wanted: Iterable[int]) -> None:
        self.referee, self._wanted = referee, set(wanted)
        self.pieces: dict[int, Piece] = {}
        self._moves = 0
        self._watch: Watch | None = None
        self._piece = self._begin(0)

    def play(self, move: Record, number: int, where: str = "", faults: Sequence[Fault] = ()) -> None:
        if self._moves and not self._moves % PIECE:
            self._piece = self._begin(self._moves // PIECE)
        self._moves += 1
        piece, referee = self._piece, self.referee
        if not piece and not faults and referee.submit(move, number) is not multicast.APART:
            return
        for utterance, notes in _shared(multicast.utterances(referee.program.form, move) or [move], faults):
            if not any(note.kind == "violation" for note in notes):
                referee.submit(utterance, number)
            if piece:
                piece.moves = self._moves - piece.first
                piece.steps.append(self._step(utterance, f"move {number}{where}", notes))

    def _begin(self, index: int) -> Piece | None:
        if index not in self._wanted:
            return None
        self._watch = self._watch or Watch(self.referee)
        texts: list[str] = []
        self.pieces[index] = Piece(index * PIECE, standing(self.referee), self._watch.begin(texts), texts)
        return self.pieces[index]

    def _step(self, move: Record, place: str, notes: list[Note]) -> ShownMove:
        assert self._watch
        to, text = move.get("to"), findings.move(move, self.referee.program.rules, _in_full)
        # Few protocols judge a message's content, but a reader wants it.
        content = "" if absent(move.get("content")) else _in_full("content", move["content"])
        return ShownMove(
            place if absent(move.get("time")) else f"{place}, at {_name(move['time'])}",
            _name(move["speaker"]),
            [_name(each) for each in (to[:_RECEIVERS] if isinstance(to, list) else [to]) if not absent(each)],
            clipped(text) + ("" if content in text else f"\ncontent: {clipped(content)}"),
            standing(self.referee),
            self._watch.changes(),
            notes,
        )


def standing(referee: Referee) -> str:
    return f"{referee.status}: {outcome}" if (outcome := referee.outcome) else referee.status.value


def _shared(utterances: list[Record], faults: Sequence[Fault]) -> Iterable[tuple[Record, list[Note]]]:
    """Where a receiver is named twice, it is the later copy that is at fault."""
    notes: list[list[Note]] = [[] for _ in utterances]
    places: dict[str, list[int]] = {}
    for n, each in enumerate(utterances if faults else ()):
        places.setdefault(repr(each.get("to")), []).append(n)
    for to, note in reversed(faults):
        copies = places.get(repr(to), [0])
        notes[copies.pop() if note.kind == "violation" and copies[1:] else copies[-1]].insert(0, note)
    return zip(utterances, notes, strict=True)


def _name(raw: Any) -> str:
    with suppress(BadValue):
        return printable(shortened(read_text(raw)))
    return excerpt(raw)


def _in_full(_: str, value: object) -> str:
    return write_value(value) if isinstance(value, str) else excerpt(value)
