"""All that a conversation is made from: how it began, and an entry for each thing that has happened since."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, Self

from msgspec import Struct, ValidationError, convert

from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.core.types import TEXT
from dialogue.hosts.events import Kind
from dialogue.referee.setting import Predicate
from dialogue.referee.state.arguments import read
from dialogue.referee.verdict import LEGAL, Verdict

FORMAT = 1


class Entry(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    kind: Literal["move", "tick", "end"]
    time: int  # the clock's reading, in microseconds
    data: str = "{}"  # as JSON: the move, or the outcome
    answers: dict[str, bool | None] = {}  # of the host's predicates; None where one failed
    verdict: Verdict = LEGAL


class Position(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What the entries have led to. Other rules go on from here, since they might read the past otherwise."""

    referee: dict[str, Any]  # its snapshot
    events: list[tuple[Kind, str, list[str] | None]]  # each with its data as JSON, and its audience
    public_moves: int


class History(Struct, omit_defaults=True, forbid_unknown_fields=True):
    format: int
    id: str
    time: int
    start: dict[str, Any]  # the referee's snapshot before any move, with the spec's fingerprint
    entries: list[Entry]
    earlier: list[str] = []  # the fingerprints of other rules under which some of the entries were made
    reached: Position | None = None


def read_history(snapshot: Mapping[str, Any]) -> History:
    if isinstance(snapshot, Mapping) and (found := snapshot.get("format", FORMAT)) != FORMAT:
        cause = f"it has format {excerpt(found)}, and this release reads format {FORMAT}"
        raise DialogueError(f"cannot restore this snapshot: {cause}")
    try:
        history = convert(snapshot, History)
        read("its id", history.id, TEXT)
    except (DialogueError, ValidationError, UnicodeError) as error:
        raise DialogueError(f"cannot restore this snapshot: {error}") from None
    return history


class Answers:
    """Stands between a referee and the host's predicates, so that no move asks the same question twice."""

    def __init__(self, hosts: Mapping[str, Predicate]) -> None:
        self._hosts = hosts
        self.noted: dict[str, bool | None] | None = None
        self._given: dict[str, bool | None] | None = None

    def predicates(self) -> dict[str, Predicate]:
        return {name: partial(self._ask, name) for name in self._hosts}

    def noting(self, given: dict[str, bool | None] | None = None) -> Self:
        """Within `with`: notes the host's answers; or, with those that were `given` before, never asks it."""
        self._given = given
        return self

    def __enter__(self) -> dict[str, bool | None]:
        self.noted = dict(self._given or ())
        return self.noted

    def __exit__(self, *_: object) -> None:
        self.noted = None

    def _ask(self, name: str, *arguments: Any) -> bool:
        if self.noted is None:
            return self._hosts[name](*arguments)
        question = json.dumps([name, *arguments])
        if question not in self.noted and self._given is None:
            self.noted[question] = None
            answer = self._hosts[name](*arguments)
            self.noted[question] = bool(answer) if answer in (True, False) else None
            return answer
        if (known := self.noted.get(question)) is None:
            raise DialogueError(f"{name} gave no answer")
        return known
