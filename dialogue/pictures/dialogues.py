"""One conversation of a transcript, as the referee judged it."""

from collections.abc import Iterable
from contextlib import suppress
from os import PathLike

from msgspec import Struct

from dialogue.checking.check import Check
from dialogue.checking.findings import Insincere
from dialogue.checking.observer import JudgedMove, Observer
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.referee.program import Program
from dialogue.referee.setting import Setting, SettingArguments
from dialogue.transcripts.reading import Reading

_MOVES, _FAULTS = 10_000, 500  # after so many, a picture would show no more; a refusal is slow to word


class Dialogue(Struct):
    rules: Rules
    setting: Setting  # for playing it again; without hosts, which have had their say
    moves: list[JudgedMove] = []
    others: bool = False  # the file has more conversations
    cut_short: bool = False

    @property
    def name(self) -> str:
        id = self.moves[0].conversation
        return self.rules.name if id is None else f"{self.rules.name}, conversation {excerpt(id)}"

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.others:
            notes.append(f"This is the file's first conversation; {_how_to_choose()}.")
        if self.cut_short:
            notes.append("Summarised: only the start of the file was read.")
        return notes


class _Enough(Exception):
    pass


def read(
    file: str | PathLike[str],
    program: Program,
    given: SettingArguments,
    reading: Reading | None,
    whole: bool = False,
) -> Dialogue:
    """The first conversation. If it is wanted `whole`, it must be the only one."""
    hostless: SettingArguments = {**given, "hosts": None}
    found = Dialogue(program.rules, Setting(program, **hostless, without_hosts=True))
    setting = Setting(program, **given, without_hosts=True)
    check = Check(setting, [file], reading or Reading(), observers=[_Collector(found, whole)])
    with suppress(_Enough):
        list(check.readable_findings())
    if not found.moves:
        raise DialogueError(f"{file} has no moves to draw")
    return found


class _Collector(Observer):
    sees_each_move = True

    def __init__(self, dialogue: Dialogue, whole: bool) -> None:
        self._dialogue, self._whole = dialogue, whole
        self._faults = 0

    def after_move(self, judged: JudgedMove) -> Iterable[Insincere]:
        dialogue = self._dialogue
        self._faults += not judged.verdict.ok
        if not self._whole and (judged.number > _MOVES or self._faults > _FAULTS):
            dialogue.cut_short = True
            raise _Enough
        if not dialogue.moves or judged.conversation == dialogue.moves[0].conversation:
            dialogue.moves.append(judged)
        elif self._whole:
            raise DialogueError(f"{judged.file} has several conversations; {_how_to_choose()}")
        else:
            dialogue.others = True
        return ()


def _how_to_choose() -> str:
    return f"choose one with {option('where', 'conversation=ID')}"
