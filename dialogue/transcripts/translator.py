"""Applies a Translation to the records of one file, and keeps count of what it did."""

from dialogue.core.names import field_key
from dialogue.core.values import absent
from dialogue.formats.records import Note, Record
from dialogue.transcripts import lookalikes
from dialogue.transcripts.fields import Fields
from dialogue.transcripts.reading import Reading


class Translator:
    """`order` is the file's place among those that are checked together."""

    def __init__(self, reading: Reading, fields: Fields, order: int) -> None:
        self._reading, self._translation, self._fields = reading, reading.translation, fields
        self._of_file = f" of file {order + 1}" if order else ""
        self.skipped = 0
        self.runs = 0  # records that were read as conversations of their own
        self.paths_found: set[str] = set()

    @property
    def unused_paths(self) -> set[str]:
        return set(self._translation.fields.values()) - self.paths_found

    def moves(self, whole: Record, line: int, note: Note) -> list[Record]:
        translation, moves = self._translation, []
        for record in translation.split(whole, line):
            if translation.keeps(record):
                translation.require_one_move(record, line, note)
                moves.append(translation.apply(record, self.paths_found))
            else:
                self.skipped += 1
        if not (translation.each and moves and self._reading.heeds("conversation")) or any(
            map(self._has_id, moves)
        ):
            return moves
        if not translation.holds_dialogue(whole):
            how = f"each record's {translation.each} were read as one message's, in a single dialogue"
            note(f"{how}; to tell dialogues apart, give each record a conversation")
            return moves
        self.runs += 1
        conversation = {"conversation": f"record {self.runs}{self._of_file}"}
        return [_without_conversation(move) | conversation for move in moves]

    def _has_id(self, move: Record) -> bool:
        """Whether it has a conversation, or a field that the user will be asked about."""
        if any(field_key(name) == "conversation" and not absent(value) for name, value in move.items()):
            return True
        notes = {name: value for name, value in move.items() if self._fields.is_note(name)}
        return any(map(self._reading.heeds, lookalikes.conversations(notes)))


def _without_conversation(move: Record) -> Record:
    return {name: value for name, value in move.items() if field_key(name) != "conversation"}
