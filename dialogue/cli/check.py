import gc
import sys
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, cast

import msgspec
from click import argument, option

from dialogue import api
from dialogue.api.checking import Checking
from dialogue.api.options import CheckOptions
from dialogue.checking.findings import Finding, Insincere, Report, Unfinished, Unreadable, Violation
from dialogue.checking.observer import JudgedMove
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.cli.progress import progress
from dialogue.core.errors import DialogueError
from dialogue.core.names import fold
from dialogue.report import findings, trace
from dialogue.transcripts.reading import Reading

_ERRORS_SHOWN = 100  # the summary counts the rest, and --json lists them


@o.protocol
@argument("files", metavar="FILE...", nargs=-1, required=True)
@o.as_json
@o.html
@o.flag("--stream", "Print each finding as a JSON line, then the summary.")
@o.flag("--stores", "Show how each move changes the stores.")
@o.flag("--allow-unfinished", "Exit 0 even if a dialogue is cut off.")
@o.flag("--join", "Read the files as one log.")
@o.many("--times", "FILE", "When each message was sent: its number, a tab, its time.")
@option("--protocol", "offered", metavar="FILE", multiple=True, help="With auto: a further spec.")
@option("--minds", metavar="FILE", type=Path, help="The agents' attitudes, to find insincere moves.")
@o.many("--ask", "FORMULA", "Does it follow from the minds and what was said?")
@option("--jobs", type=int, metavar="N", help="Processes to use; on large files, a few by default.")
@option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@o.reading
@o.given
@o.host
def run(
    protocol: str,
    files: o.Many,
    json: bool,
    stream: bool,
    stores: bool,
    offered: o.Many,
    reading: Reading,
    given: dict[str, Any],
    host: o.Many,
    **as_in_python: Any,
) -> None:
    """Check transcripts against a protocol.

    PROTOCOL is a bundled name, a .dlg file, or auto for whichever each conversation names. Each FILE is in
    any format; - is standard input.

    Exits with 0 if all is well, and 1 on a violation, an insincere move or an unfinished dialogue. It is 2 if
    some input cannot be read; the rest is still checked. It is 3 if something could not be judged.

    \b
    Examples:
      dialogue check fatio debate.txt
      dialogue check auto sniffer.log
      dialogue check haggle log.jsonl --map conversation=thread_id --map speaker=meta.agent
    """
    if json and (stream or stores):
        raise DialogueError(
            "--json prints one object at the end; for JSON as it goes, with --stores too, use --stream"
        )
    is_auto = fold(protocol) == "auto"
    if offered and not is_auto:
        raise DialogueError("--protocol goes with auto, as in: dialogue check auto log --protocol mine.dlg")
    protocols = list(map(api.load, offered)) if is_auto else api.load(protocol)
    options = cast(CheckOptions, as_in_python | given | msgspec.structs.asdict(reading))
    options["hosts"] = o.hosts(host)
    if host and options["jobs"] is None:  # a predicate may remember what it was asked
        options["jobs"] = 1
    if not host:  # nothing of ours forms cycles, and passes over the stores would take a third of the run
        gc.disable()
    errors = count(1)

    def show(found: Finding) -> None:
        if isinstance(found, Unreadable) and next(errors) <= _ERRORS_SHOWN:
            print(findings.unreadable(found), file=sys.stderr, flush=True)
        if json:
            return
        if stream:
            _say_line(type(found).__name__.lower(), msgspec.structs.asdict(found))
        elif isinstance(found, Insincere):
            o.say([findings.insincere(found, checking.check.rules_of(found.protocol)), ""])
        elif isinstance(found, Violation):
            o.say([findings.violation(found, checking.check.rules_of(found.protocol), is_auto), ""])
        elif isinstance(found, Unfinished) and not options["allow_unfinished"]:
            o.say([findings.unfinished(found, is_auto), ""])

    with progress(files) as advance:
        options |= {
            "on_finding": show,
            "on_move": _Stores(stream).show if stores else None,
            "progress": advance,
        }
        checking = Checking(protocols, files, options, saving.inputs())
        report = checking.judge(keep=json)
    _say_summary(report, json, stream)
    checking.write_page(report)
    _abandon(checking)
    sys.exit(report.exit_code())


def _say_summary(report: Report, json: bool, stream: bool) -> None:
    if stream:
        fields = msgspec.structs.asdict(report).items()
        _say_line(
            "summary",
            {key: value for key, value in fields if key not in ("violations", "insincere", "unfinished")},
        )
    elif json:
        o.say_json(report)
    elif report.moves:
        o.say(findings.summary(report))


def _abandon(checking: Checking) -> None:
    """Leaves the stores to the operating system, which frees them at once; Python would go row by row."""
    cycle: list[object] = [checking]
    cycle.append(cycle)
    gc.freeze()


def _say_line(kind: str, fields: dict[str, Any]) -> None:
    o.say_json({"format": 1, "kind": kind} | fields)


class _Stores:
    def __init__(self, stream: bool) -> None:
        self.stream = stream
        self.traces = cache(lambda setting: trace.Trace(setting.program.referee(setting)))

    def show(self, judged: JudgedMove) -> None:
        if not judged.verdict.ok:
            return
        traced = self.traces(judged.referee.setting)
        changes, stores = traced.changes(judged.referee), traced.stores(judged.referee)
        if self.stream:
            place = {"file": judged.file, "conversation": judged.conversation, "move": judged.number}
            _say_line(
                "move", place | {"line": judged.line, "record": judged.move, **changes, "stores": stores}
            )
        else:
            head = f"move {judged.number}{findings.where(judged.conversation)}: "
            head += findings.move(judged.move, judged.referee.program.rules)
            o.say([head, *(f"  {line}" for line in trace.changed(changes) + trace.contents(stores)), ""])
