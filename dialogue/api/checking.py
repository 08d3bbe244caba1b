"""Sets up the checking of logs: under which protocols, with whose minds, and to what page."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialogue.api.protocol import Protocol, load
from dialogue.core.errors import DialogueError
from dialogue.core.files import read_json
from dialogue.core.names import fold, nearest
from dialogue.core.notation import excerpt
from dialogue.language.loading import library
from dialogue.referee.setting import Setting
from dialogue.referee.state.arguments import read_participants
from dialogue.report.files import require_own_file
from dialogue.transcripts.audit import Audit, Paths
from dialogue.transcripts.findings import Report
from dialogue.transcripts.mapping import Translation
from dialogue.transcripts.router import Library
from dialogue.transcripts.sincerity import Listener
from dialogue.transcripts.transcript import Reading

if TYPE_CHECKING:
    from dialogue.minds import Minds

    Minded = Minds | str | PathLike[str] | None


def check(*files: str | PathLike[str], protocols: Iterable[Protocol] = (), **options: Any) -> Report:
    """What `dialogue check auto` finds. A message may name one of `protocols`, or a bundled one.

    The options are those of `Protocol.check`.
    """
    return run(list(protocols), True, files, **options)


def run(
    specs: list[Protocol],
    auto: bool,
    files: Sequence[str | PathLike[str]],
    translation: Translation | None = None,
    encoding: str | None = None,
    join: bool = False,
    times: Paths = (),
    minds: "Minded" = None,
    ask: Iterable[str] = (),
    jobs: int | None = 1,
    html: str | PathLike[str] | None = None,
    participants: Iterable[str] | None = None,
    time_format: str | None = None,
    **setting: Any,
) -> Report:
    agents = read_participants(participants)
    reading = Reading(None, encoding, translation or Translation(), None, time_format)
    given = setting | {"participants": agents}
    audit = Audit(under(specs, auto, given), reading, join, listener(minds, ask, agents))
    audit.jobs = jobs
    if html is None:
        return audit.run(files, times)
    from dialogue.report.html.checks import Checked

    times, read = list(times), [file for each in specs for file in each.files]
    require_own_file(
        Path(html), "html", [*files, *times, *read, minds if isinstance(minds, str | PathLike) else None]
    )
    page, report = Checked(audit), audit.run(files, times)
    page.write(html)
    return report


def under(protocols: list[Protocol], auto: bool, given: Mapping[str, Any]) -> Setting | Library:
    """What an Audit judges by: the one protocol; or with `auto`, any of these or of the bundled ones."""
    return (
        _settings(protocols, **given) if auto else Setting(protocols[0].program, **given, without_hosts=True)
    )


def listener(minds: "Minded", ask: Iterable[str], participants: Iterable[str] | None) -> Listener | None:
    """Questions without minds are about what was said alone, so the agents start with empty ones."""
    questions = [ask] if isinstance(ask, str) else list(ask)
    if minds is None and not questions:
        return None
    from dialogue.minds import Minds

    if minds is None:
        if not (agents := read_participants(participants)):
            raise DialogueError("to ask what follows, name the agents with --participants, or give --minds")
        return Listener(Minds(dict.fromkeys(agents, ())), questions, judges=False)
    if isinstance(minds, Minds):
        return Listener(minds, questions)
    data = read_json(Path(minds))
    try:
        start = Minds.of(data)
    except DialogueError as error:
        raise DialogueError(f"{minds}: {error}") from None
    return Listener(start, questions)


def _settings(
    offered: Iterable[Protocol], participants: Iterable[str] | None = None, **given: Any
) -> Library:
    """Each protocol takes those roles, parameters, facts and hosts that it has. A log cannot name a file."""
    named, members = {fold(each.name): each for each in offered}, read_participants(participants)

    def find(name: str) -> Setting:
        if name not in named and name not in library.bundled():
            near = nearest(name, [*named, *library.bundled()], 0.8)
            hint = f"is it {near[0]}?" if near else "give its spec with --protocol FILE"
            raise DialogueError(f"there is no protocol {excerpt(name)}; {hint}")
        protocol = named.get(name) or load(name)
        rules = protocol.rules
        own = set(map(fold, [*rules.variables, *rules.stores, *rules.hosts]))
        taken: dict[str, Any] = {
            kind: {k: v for k, v in each.items() if fold(k) in own} for kind, each in given.items() if each
        }
        return Setting(protocol.program, members, **taken, without_hosts=True)

    return find
