"""One conversation of a transcript, as the referee judged it."""

from contextlib import suppress
from os import PathLike
from typing import Any

from msgspec import Struct

from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Rules
from dialogue.referee.program import Program
from dialogue.referee.setting import Setting
from dialogue.transcripts.audit import Audit
from dialogue.transcripts.docket import Step
from dialogue.transcripts.transcript import Reading

_MOVES, _FAULTS = 10_000, 500  # after so many, a picture would show no more; a refusal is slow to word
_CHOOSE = "choose one with --where conversation=ID"


class Dialogue(Struct):
    rules: Rules
    setting: Setting  # for playing it again; without hosts, which have had their say
    steps: list[Step] = []
    others: bool = False  # the file has more conversations
    cut_short: bool = False

    @property
    def name(self) -> str:
        id = self.steps[0].conversation
        return self.rules.name if id is None else f"{self.rules.name}, conversation {excerpt(id)}"

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.others:
            notes.append(f"This is the file's first conversation; {_CHOOSE}.")
        if self.cut_short:
            notes.append("Summarised: only the start of the file was read.")
        return notes


class _Enough(Exception):
    pass


def read(
    file: str | PathLike[str],
    program: Program,
    given: dict[str, Any],
    reading: Reading | None,
    whole: bool = False,
) -> Dialogue:
    """The first conversation. If it is wanted `whole`, it must be the only one."""
    audit = Audit(Setting(program, **given, without_hosts=True), reading or Reading())
    hostless = {name: value for name, value in given.items() if name != "hosts"}
    found, faults = Dialogue(program.rules, Setting(program, **hostless, without_hosts=True)), 0

    def watch(step: Step) -> None:
        nonlocal faults
        faults += not step.verdict.ok
        if not whole and (step.number > _MOVES or faults > _FAULTS):
            found.cut_short = True
            raise _Enough
        if not found.steps or step.conversation == found.steps[0].conversation:
            found.steps.append(step)
        elif whole:
            raise DialogueError(f"{file} has several conversations; {_CHOOSE}")
        else:
            found.others = True

    audit.watcher = watch
    with suppress(_Enough):
        list(audit.findings([file]))
    if not found.steps:
        raise DialogueError(f"{file} has no moves to draw")
    return found
