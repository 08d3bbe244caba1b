import gc
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import msgspec
from click import argument, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.cli.progress import progress
from dialogue.core.errors import DialogueError, extra
from dialogue.core.names import fold
from dialogue.report import findings, trace
from dialogue.report.files import require_own_file
from dialogue.transcripts.audit import Audit
from dialogue.transcripts.docket import Step
from dialogue.transcripts.findings import Insincere, Unfinished, Unreadable, Violation
from dialogue.transcripts.transcript import Reading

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
    html: Path | None,
    stream: bool,
    stores: bool,
    allow_unfinished: bool,
    join: bool,
    times: o.Many,
    offered: o.Many,
    minds: Path | None,
    ask: o.Many,
    jobs: int | None,
    scheduler: str | None,
    reading: Reading,
    given: dict[str, Any],
    host: o.Many,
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
    listener = api.listener(minds, ask, given["participants"])
    if offered and fold(protocol) != "auto":
        raise DialogueError("--protocol goes with auto, as in: dialogue check auto log --protocol mine.dlg")
    auto, given = fold(protocol) == "auto", given | {"hosts": o.hosts(host)}
    specs = [api.load(each) for each in (offered if auto else [protocol])]
    audit = Audit(api.under(specs, auto, given), reading, join, listener)
    audit.jobs = 1 if host and jobs is None else jobs  # a predicate may remember what it was asked
    audit.goes_on = True
    if scheduler:
        with extra("dask"):
            from dialogue.hosts.cluster import Recipe, on_cluster
        audit.cluster = partial(
            on_cluster, scheduler, Recipe([tuple(each.sources) for each in specs], auto, given)
        )
    if html:
        from dialogue.report.html.checks import Checked

        require_own_file(html, "html", [*files, *times, minds, *saving.inputs(*specs)])
        page = Checked(audit)
    if stores:
        audit.watcher = _Stores(stream).show
    if not host:  # nothing of ours forms cycles, and passes over the stores would take a third of the run
        gc.disable()
    with progress(files) as audit.on_progress:
        for found in audit.findings(files, times):
            if isinstance(found, Unreadable) and len(audit.report.unreadable) <= _ERRORS_SHOWN:
                print(findings.unreadable(found), file=sys.stderr, flush=True)
            if json:
                audit.report.keep(found)
            elif stream:
                _say_line(type(found).__name__.lower(), msgspec.structs.asdict(found))
            elif isinstance(found, Insincere):
                o.say([findings.insincere(found, audit.rules_of(found.protocol)), ""])
            elif isinstance(found, Violation):
                o.say([findings.violation(found, audit.rules_of(found.protocol), not audit.rules), ""])
            elif isinstance(found, Unfinished) and not allow_unfinished:
                o.say([findings.unfinished(found, not audit.rules), ""])
    if stream:
        totals = msgspec.structs.asdict(audit.report)
        _say_line(
            "summary",
            {
                key: value
                for key, value in totals.items()
                if key not in ("violations", "insincere", "unfinished")
            },
        )
    elif json:
        o.say_json(audit.report)
    elif audit.report.moves:
        o.say(findings.summary(audit.report))
    if html and audit.report.moves:
        page.write(html)
    _abandon(audit)
    sys.exit(audit.report.exit_code(allow_unfinished))


def _abandon(audit: Audit) -> None:
    """Leaves the stores to the operating system, which frees them at once; Python would go row by row."""
    cycle: list[object] = [audit]
    cycle.append(cycle)
    gc.freeze()


def _say_line(kind: str, fields: dict[str, Any]) -> None:
    o.say_json({"format": 1, "kind": kind} | fields)


class _Stores:
    def __init__(self, stream: bool) -> None:
        self.stream = stream
        self.traces = cache(lambda setting: trace.Trace(setting.program.referee(setting)))

    def show(self, step: Step) -> None:
        if not step.verdict.ok:
            return
        traced = self.traces(step.referee.setting)
        changes, stores = traced.changes(step.referee), traced.stores(step.referee)
        if self.stream:
            place = {"file": step.transcript.name, "conversation": step.conversation, "move": step.number}
            _say_line("move", place | {"line": step.line, "record": step.move, **changes, "stores": stores})
        else:
            head = f"move {step.number}{findings.where(step.conversation)}: "
            head += findings.move(step.move, step.referee.program.rules)
            o.say([head, *(f"  {line}" for line in trace.changed(changes) + trace.contents(stores)), ""])
