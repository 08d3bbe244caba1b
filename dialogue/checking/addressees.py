"""Where a locution has no parameter `to`, no rule reads that field. It can still show a log's mistake."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

from dialogue.core.errors import BadValue
from dialogue.core.protocol import Rules
from dialogue.core.values import read_text
from dialogue.formats.records import Batch
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting


class Addressees:
    """Finds the agents that moves are addressed to, and that have no part in the dialogue."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._rules = setting, setting.program.rules
        # With neither roles nor participants, anyone may listen without speaking.
        self.wanted = bool(self._rules.roles or setting.participants) and not _always_addressed(self._rules)
        self._pairs: dict[Referee, set[tuple[Any, Any]]] = defaultdict(
            set
        )  # speakers and listeners, as written

    def hear(self, batch: Batch, referees: Mapping[Any, Referee | None]) -> None:
        """`referees` are by the conversations' ids as they are written."""
        names = "conversation", "speaker", "to"
        if batch.packing:
            moves: Iterable[Any] = map(
                attrgetter(*map(batch.packing.attributes.__getitem__, names)), batch.records
            )
        else:
            moves = (map(move.get, names) for move in batch.records)
        for conversation, speaker, to in moves:
            try:
                if referee := referees[conversation]:
                    pairs = self._pairs[referee]
                    pairs.update([(speaker, each) for each in to] if type(to) is list else [(speaker, to)])
            except (KeyError, TypeError):  # it was no move, or has something other than a name
                continue

    def outsiders(self, referee: Referee) -> list[str]:
        """Of a conversation that has ended. Whoever a vacant role is meant for has not spoken yet."""
        if not (pairs := self._pairs.pop(referee, None)):
            return []
        holders = [referee.value(role) for role in self._rules.roles]
        if None in holders and not self._setting.participants:
            return []
        inside = {*holders, *self._setting.members, *_names(speaker for speaker, _ in pairs)}
        return sorted(_names(listener for _, listener in pairs) - inside)


def _always_addressed(rules: Rules) -> bool:
    return all(
        any(each.name == "to" for each in locution.parameters) for locution in rules.locutions.values()
    )


def _names(written: Iterable[Any]) -> set[str]:
    names = set()
    for each in written:
        with suppress(BadValue):
            names.add(read_text(each))
    return names
