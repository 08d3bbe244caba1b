"""Finds the conversation of a message that has no conversation-id, from reply-with and in-reply-to."""

import pickle
import weakref
from collections.abc import Iterator, Sequence
from operator import methodcaller
from tempfile import SpooledTemporaryFile
from typing import Any

from dialogue.core.protocol import Rules
from dialogue.core.values import absent
from dialogue.formats.records import Batch, Record
from dialogue.transcripts import advice
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript

_IN_MEMORY = 1 << 20  # bytes


class _Backlog:
    """The labels of messages that have an id. Most logs never need them, so they wait in a file."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (it lives as long as this object)
        self._batches = 0
        weakref.finalize(self, self._file.close)

    def add(self, records: list[Record], labels: str) -> None:
        rows = [
            (label, each.get("speaker"), each.get("to"), each["conversation"])
            for each in records
            if (label := each.get(labels)) is not None
        ]
        if rows:
            pickle.dump(rows, self._file)
            self._batches += 1

    def take(self) -> Iterator[tuple[Record, str | None]]:
        self._file.seek(0)
        for _ in range(self._batches):
            for label, speaker, to, conversation in pickle.load(self._file):
                yield {"speaker": speaker, "to": to, "conversation": conversation}, _text(label)
        self._file.seek(0)
        self._batches = 0


class Threads:
    LOOSE = "(no id)"  # the conversation of the messages that nothing ties to another

    def __init__(self, rules: Rules | None, reading: Reading) -> None:
        self._auto = rules is None
        self.used = False  # some message had no id
        # A spec that reads in-reply-to ties replies itself, and may need to see several threads at once.
        self._whole = not reading.heeds("conversation") or bool(
            rules and "in-reply-to" in advice.parameters(rules)
        )
        self._threads: dict[tuple[str | None, ...], Any] = {}  # by label, with its sender and receiver or not
        self._backlog = _Backlog()  # labels that are not among those yet

    def follow(self, transcript: Transcript, batch: Batch, numbers: Sequence[int]) -> bool:
        """Gives each record a conversation, if this is a log of messages; and says whether it is."""
        labels, answers = transcript.fields.usual("reply-with"), transcript.fields.usual("in-reply-to")
        if not self._auto and labels not in transcript.fields:
            return False
        ids = map(methodcaller("get", "conversation"), batch.records)
        if all(each and (type(each) is not str or not each.isspace()) for each in ids):
            self._backlog.add(batch.records, labels)
            return True
        self.used = True
        for record, label in self._backlog.take():
            self._note(record, label)
        for record, number in zip(batch.records, numbers, strict=True):
            label = _text(record.get(labels))
            if absent(record.get("conversation")):
                record["conversation"] = self._thread(record, label, _text(record.get(answers)), number)
            self._note(record, label)
        return True

    def _thread(self, record: Record, label: str | None, answers: str | None, number: int) -> Any:
        if self._whole or not (answers or label):
            return self.LOOSE
        new = f"{answers or label} (message {number})"  # a label may be used again, or look like an id
        if not answers:
            return new
        speaker, receivers = _text(record.get("speaker")), _receivers(record)
        keys = [*((answers, each, speaker) for each in receivers), *((answers, each) for each in receivers)]
        return next(
            (self._threads[k] for k in keys if k in self._threads), self._threads.setdefault((answers,), new)
        )

    def _note(self, record: Record, label: str | None) -> None:
        if label:
            speaker = _text(record.get("speaker"))
            keys = [(label,), (label, speaker), *((label, speaker, each) for each in _receivers(record))]
            self._threads.update(dict.fromkeys(keys, record["conversation"]))


def _receivers(record: Record) -> list[str | None]:
    return list(map(_text, to if isinstance(to := record.get("to"), list) else [to]))


def _text(raw: object) -> str | None:
    return None if absent(raw) else str(raw).strip()
