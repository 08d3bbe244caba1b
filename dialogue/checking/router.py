"""`check auto`: gives each message to the protocol that it names, or else that its conversation named."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from dialogue.checking.findings import NotChecked
from dialogue.checking.referees import Referees
from dialogue.checking.shares import Share
from dialogue.checking.totals import Totals
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.names import fold
from dialogue.core.notation import shortened
from dialogue.core.values import absent
from dialogue.formats.records import Batch, Record
from dialogue.referee.setting import Setting
from dialogue.transcripts.log import conversation_of
from dialogue.transcripts.transcript import Transcript

Library = Callable[[str], Setting]
"""Finds a protocol by its name alone. Its DialogueError says why there is none to be had."""

Part = tuple[Referees, Batch, Sequence[int]]
_NAMES = 1_000  # of protocols that we lack, past which they are counted together


class Router:
    """`referees_for` is called once for each protocol's name, and raises as a Library does."""

    def __init__(self, referees_for: Callable[[str], Referees], share: Share, totals: Totals) -> None:
        self._referees_for, self._share, self._totals = referees_for, share, totals
        self._named: dict[str | None, Referees | NotChecked] = {}  # by each spelling
        self._latest: dict[str | None, str] = {}  # the name that each conversation gave last

    def parts(
        self, transcript: Transcript, batch: Batch, numbers: Sequence[int], in_order: bool
    ) -> list[Part]:
        """One part for each protocol; or, `in_order`, one for each run of its messages."""
        field, named, latest = transcript.fields.usual("protocol"), self._named, self._latest
        parts: list[Part] = []
        adding: dict[Referees, tuple[list[Any], list[int], list[int]]] = {}
        for record, line, number in zip(batch.records, batch.lines, numbers, strict=True):
            try:
                target = named[name := record[field]]
                if latest[record["conversation"]] != name:
                    raise KeyError
            except (KeyError, TypeError):
                target = self._follow(record, record.get(field))
            if not isinstance(target, Referees):
                if self._share.is_first:
                    if not target.moves:
                        target.file, target.move, target.line = transcript.name, number, line
                    target.moves += 1
                continue
            if (part := adding.get(target)) is None:
                adding = {} if in_order else adding
                part = adding[target] = [], [], []
                parts.append((target, Batch(part[0], part[1]), part[2]))
            part[0].append(record)
            part[1].append(line)
            part[2].append(number)
        return parts

    def forget(self) -> None:
        self._latest.clear()

    def _follow(self, record: Record, name: Any) -> Referees | NotChecked:
        conversation = None
        with suppress(BadValue):  # its referees say so
            conversation = conversation_of(record)
        if absent(name):
            name = self._latest.get(conversation)
        elif (name := str(name)) not in self._named:
            name = self._learn(name)
        if name is not None:
            self._latest[conversation] = name
        return self._named.get(name) or self._lack(None, "no protocol is named")

    def _learn(self, name: str) -> str:
        """Returns the key under which the name is then known."""
        if (key := fold(name[:200])) not in self._named:
            try:
                self._named[key] = self._referees_for(key)
            except DialogueError as error:
                if len(self._totals.not_checked) < _NAMES:
                    self._lack(key, str(error))
                elif (key := "(others)") not in self._named:
                    self._lack(key, "further unknown protocols are named")
        if len(self._named) < 4 * _NAMES:
            self._named[name] = self._named[key]
        return key

    def _lack(self, name: str | None, reason: str) -> NotChecked:
        self._named[name] = lacking = NotChecked(name and shortened(name), reason)
        self._totals.not_checked.append(lacking)
        self._totals.lack("protocol", "protocol")
        return lacking
