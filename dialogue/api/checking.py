"""Sets up a check from its options: under which protocols, with whose minds, where, and to what page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from dialogue.api.options import CheckOptions
from dialogue.api.protocol import Protocol, load
from dialogue.checking.check import Check, Cluster, require_readable
from dialogue.checking.findings import Finding, Insincere, Report
from dialogue.checking.observer import JudgedMove, Observer
from dialogue.checking.router import Library
from dialogue.core.errors import DialogueError, extra
from dialogue.core.files import read_json
from dialogue.core.names import fold, nearest
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.language.loading import library
from dialogue.referee.setting import Setting, SettingArguments, check_keywords
from dialogue.referee.state.arguments import read_participants
from dialogue.report.files import Inputs, require_own_file
from dialogue.transcripts.mapping import Translation
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import FileOrMoves

if TYPE_CHECKING:
    from dialogue.report.html.checks import CheckPage


def check(
    *transcripts: FileOrMoves, protocols: Iterable[Protocol] = (), **options: Unpack[CheckOptions]
) -> Report:
    """What `dialogue check auto` finds. A message may name one of `protocols`, or a bundled one."""
    check_keywords(check, options, CheckOptions)
    return Checking(list(protocols), transcripts, options).run()


class Checking:
    """Given one protocol, it judges everything by that. Given a list, each conversation names its own.

    `inputs` are further files that the page must not replace.
    """

    def __init__(
        self,
        protocols: Protocol | list[Protocol],
        transcripts: Sequence[FileOrMoves],
        options: CheckOptions,
        inputs: Inputs = (),
    ) -> None:
        self._options = options
        setting = SettingArguments(
            participants=read_participants(options.get("participants")),
            roles=options.get("roles"),
            parameters=options.get("parameters"),
            facts=options.get("facts"),
            hosts=options.get("hosts"),
        )
        reading = Reading(
            format=options.get("format"),
            encoding=options.get("encoding"),
            translation=options.get("translation") or Translation(),
            dialect=options.get("dialect"),
            time_format=options.get("time_format"),
        )
        given_times = options.get("times", ())
        times = [given_times] if isinstance(given_times, str | PathLike) else list(given_times)
        judged_by = under(protocols, setting)
        self._page = _page(protocols, options, [*transcripts, *times, *inputs])
        observers = [_minds(protocols, options, setting), self._page, *_callbacks(options)]
        self.check = Check(
            judged_by,
            transcripts,
            reading,
            times=times,
            join=options.get("join", False),
            observers=[each for each in observers if each],
            jobs=options.get("jobs", 1),
            cluster=_cluster(options.get("scheduler"), protocols, setting),
        )

    def run(self) -> Report:
        report = self.judge(keep=not self._options.get("on_finding"))
        self.write_page(report)
        return require_readable(report)

    def judge(self, keep: bool) -> Report:
        """The report lists the findings only if it is to `keep` them."""
        kept: list[Finding] = []
        on_finding = self._options.get("on_finding")
        for finding in self.check.findings():
            if on_finding:
                on_finding(finding)
            if keep:
                kept.append(finding)
        report = self.check.report(kept)
        report.allow_unfinished = self._options.get("allow_unfinished", False)
        return report

    def write_page(self, report: Report) -> None:
        if self._page and report.moves and (path := self._options.get("html")):
            self._page.write(path, report)


def under(protocols: Protocol | list[Protocol], setting: SettingArguments) -> Setting | Library:
    """What a check judges by: the one protocol; or any of these and of the bundled ones."""
    if isinstance(protocols, Protocol):
        return Setting(protocols.program, **setting, without_hosts=True)
    return partial(_find, {fold(each.name): each for each in protocols}, setting)


def _find(offered: Mapping[str, Protocol], setting: SettingArguments, name: str) -> Setting:
    """Each protocol takes those roles, parameters, facts and hosts that it has. A log cannot name a file."""
    if name not in offered and name not in library.bundled():
        near = nearest(name, [*offered, *library.bundled()], 0.8)
        hint = f"is it {near[0]}?" if near else f"give its spec with {option('protocol', 'FILE')}"
        raise DialogueError(f"there is no protocol {excerpt(name)}; {hint}")
    protocol = offered.get(name) or load(name)
    rules = protocol.rules
    own = set(map(fold, [*rules.variables, *rules.stores, *rules.hosts]))

    def taken(given: Mapping[str, Any] | None) -> dict[str, Any] | None:
        return {key: value for key, value in (given or {}).items() if fold(key) in own} or None

    parts = map(
        taken, (setting.get("roles"), setting.get("parameters"), setting.get("facts"), setting.get("hosts"))
    )
    roles, parameters, facts, hosts = parts
    return Setting(
        protocol.program, setting.get("participants"), roles, parameters, facts, hosts, without_hosts=True
    )


def _minds(
    protocols: Protocol | list[Protocol], options: CheckOptions, setting: SettingArguments
) -> Observer | None:
    """Questions without minds are about what was said alone, so the agents start with empty ones."""
    minds, ask = options.get("minds"), options.get("ask", ())
    questions = [ask] if isinstance(ask, str) else list(ask)
    if minds is None and not questions:
        return None
    from dialogue.checking.sincerity import MindsObserver
    from dialogue.minds import Minds

    if isinstance(minds, str | PathLike):
        data = read_json(Path(minds))
        try:
            minds = Minds.of(data)
        except DialogueError as error:
            raise DialogueError(f"{minds}: {error}") from None
    elif isinstance(minds, Mapping):
        minds = Minds.of(minds)
    if minds is not None:
        observer = MindsObserver(minds, questions)
    elif agents := setting.get("participants"):
        observer = MindsObserver(Minds(dict.fromkeys(agents, ())), questions, judges=False)
    else:
        raise DialogueError(
            f"to ask what follows, name the agents with {option('participants')}, or give {option('minds')}"
        )
    if isinstance(protocols, Protocol) and not protocols.rules.attitudes:
        raise DialogueError(f"{protocols.name} says nothing of minds: it has no `before` or `after`")
    return observer


def _page(
    protocols: Protocol | list[Protocol], options: CheckOptions, inputs: Iterable[object]
) -> "CheckPage | None":
    if (path := options.get("html")) is None:
        return None
    from dialogue.report.html.checks import CheckPage

    specs = [file for each in _listed(protocols) for file in each.files]
    files = [each for each in (*inputs, *specs, options.get("minds")) if isinstance(each, str | PathLike)]
    require_own_file(Path(path), "html", files)
    return CheckPage()


def _cluster(
    scheduler: str | None, protocols: Protocol | list[Protocol], setting: SettingArguments
) -> Cluster | None:
    if not scheduler:
        return None
    with extra("dask"):
        from dialogue.api.cluster import Recipe, on_cluster
    specs = [tuple(each.sources) for each in _listed(protocols)]
    return partial(on_cluster, scheduler, Recipe(specs, not isinstance(protocols, Protocol), setting))


def _listed(protocols: Protocol | list[Protocol]) -> list[Protocol]:
    return [protocols] if isinstance(protocols, Protocol) else protocols


def _callbacks(options: CheckOptions) -> Iterable[Observer]:
    if on_move := options.get("on_move"):
        yield _MoveCallback(on_move)
    if progress := options.get("progress"):
        yield _ProgressCallback(progress)


class _MoveCallback(Observer):
    sees_each_move = True

    def __init__(self, call: Callable[[JudgedMove], object]) -> None:
        self._call = call

    def after_move(self, judged: JudgedMove) -> Iterable[Insincere]:
        self._call(judged)
        return ()


class _ProgressCallback(Observer):
    sees_whole_log = False

    def __init__(self, call: Callable[[int], object]) -> None:
        self._call = call

    def after_reading(self, bytes_read: int) -> None:
        self._call(bytes_read)
