"""The keyword arguments that several functions share, with their types."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from dialogue.checking.findings import Finding
from dialogue.checking.observer import JudgedMove
from dialogue.referee.setting import SettingArguments, SettingKeywords
from dialogue.transcripts.mapping import Translation
from dialogue.transcripts.transcript import File

if TYPE_CHECKING:
    from dialogue.agents.runtime import Step
    from dialogue.minds import Minds


class CheckOptions(SettingArguments, total=False):
    """docs/python.md says what each does."""

    format: str | None
    encoding: str | None
    translation: Translation | None
    dialect: str | None
    time_format: str | None
    times: Iterable[File] | File
    join: bool
    allow_unfinished: bool
    minds: "Minds | Mapping[str, Any] | File | None"
    ask: Iterable[str]
    jobs: int | None
    scheduler: str | None
    html: File | None
    on_finding: Callable[[Finding], object] | None
    on_move: Callable[[JudgedMove], object] | None
    progress: Callable[[int], object] | None


class PlayOptions(SettingKeywords, total=False):
    """docs/agents.md says what each does."""

    mechanisms: bool
    max_moves: int
    timeout: float
    log: Callable[["Step"], object] | None
    minds: "Minds | None"
