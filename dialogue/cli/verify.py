import os
import shlex
from collections.abc import Iterator
from itertools import count
from json import dumps
from pathlib import Path
from typing import Any, cast

from click import Choice, option
from msgspec.structs import asdict

from dialogue import api
from dialogue.api.checking import Checking
from dialogue.api.options import CheckOptions
from dialogue.checking.findings import Violation
from dialogue.checking.observer import JudgedMove
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.cli.leaving import leave
from dialogue.cli.progress import status
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.report import verdicts
from dialogue.report.files import require_own_file, write_whole
from dialogue.transcripts.reading import Reading
from dialogue.verify.results import Verification


@o.protocol
@o.size
@o.many("--only", "NAME", "Verify just this property.")
@o.flag("--agents", "Take the agents' mechanisms and the referee together.")
@o.many("--reach", "CONDITION", "Ask for a shortest dialogue that makes this true.")
@option("--from", "transcript", metavar="TRANSCRIPT", help="Begin where this dialogue stands.")
@option("--require", type=Choice(["proved"]), help="Exit 3 unless it holds for any size.")
@option("--save", metavar="FILE", type=Path, help="Write the dialogues found as a transcript.")
@o.as_json
@o.html
@o.timeout
@o.memory
@option("--way", type=Choice(["explicit", "symbolic", "proof"]), help="Use this way alone.")
@o.given
@o.reading
def run(
    protocol: str,
    size: o.Many,
    only: o.Many,
    reach: o.Many,
    transcript: str | None,
    require: str | None,
    save: Path | None,
    json: bool,
    html: Path | None,
    given: dict[str, Any],
    reading: Reading,
    **options: Any,
) -> None:
    """Prove a protocol's properties, or find the smallest dialogue that breaks one.

    Exits with 0 if all is well, 1 on a violation that the spec does not declare as known, 2 on unusable
    input, and 3 if something is unknown.

    \b
    Examples:
      dialogue verify fatio-finite
      dialogue verify fatio --size Agent=3 --size Claim=2
      dialogue verify haggle --reach "offer > 100 and phase is done" --save deal.txt
    """
    loaded = api.load(protocol)
    inputs = [transcript, *saving.inputs(loaded)]
    if save:
        require_own_file(save, saving.format_of(save), inputs, field="conversation")
    if html:
        require_own_file(html, "html", inputs)
    if save and html and os.path.realpath(save) == os.path.realpath(html):
        raise DialogueError("--save and --html need a file each")
    if len(reach) > 1:
        raise DialogueError("ask one --reach at a time; several `sometimes` properties can go in the spec")
    earlier: list[dict[str, Any]] = []
    if transcript is not None:
        judged = _played(loaded, transcript, reading, given)
        earlier = [
            {name: value for name, value in each.move.items() if name != "conversation"} for each in judged
        ]
        given = {"start": judged[-1].referee}
    options |= {"only": o.parts(only), "reach": next(iter(reach), None), "prove": bool(require)}
    with status() as progress:
        result = loaded.verify(o.sizes(size), progress=progress, **options, **given)
    code = result.exit_code(require_proved=bool(require))
    if earlier:
        result.notes.append(f"each dialogue goes on from the end of {transcript}")
    if code != result.exit_code():
        result.notes.append("a proof was required, and not everything that holds is proved")
    try:
        if save:
            result.notes += _saved(result, loaded, earlier, save)
    finally:  # a full disk must not cost the verdicts
        if json:
            o.say_json(result)
        else:
            o.say(verdicts.verification(result, loaded.rules))
    if html:
        from dialogue.report.html import verifications
        from dialogue.verify import start

        begin = start.from_referee(given["start"]) if transcript else start.as_given(loaded.program, given)
        verifications.write(html, result, loaded.program, begin)
    leave(code)


def _played(
    protocol: api.Protocol, transcript: str, reading: Reading, given: dict[str, Any]
) -> list[JudgedMove]:
    """The moves of a transcript that has one conversation, all of it legal."""
    judged: list[JudgedMove] = []
    options = cast(CheckOptions, given | asdict(reading) | {"on_move": judged.append})
    for found in Checking(protocol, [transcript], options).check.readable_findings():
        if isinstance(found, Violation) and not found.late:
            cause = f"move {found.move} breaks {found.rule}, so there is no legal dialogue to go on from"
            raise DialogueError(f"{found.file}:{found.line}: {cause}. {found.message}")
    if (conversations := len({each.conversation for each in judged})) > 1:
        hint = "choose one with --where conversation=ID"
        raise DialogueError(f"{transcript} has {conversations:,} conversations; {hint}")
    return judged


def _saved(
    result: Verification, protocol: api.Protocol, earlier: list[dict[str, Any]], path: Path
) -> Iterator[str]:
    """Each dialogue is a conversation that is named for its property."""
    found = [each for each in result.properties if each.trace is not None]
    kept = [each for each in found if earlier or each.trace]
    moves = [{"conversation": each.name, **move} for each in kept for move in (*earlier, *(each.trace or ()))]
    if moves:
        saving.save(path, moves, protocol.rules)
    yield f"saved in {path}: {listed((e.name for e in kept), 'and')}" if moves else f"{path} was not written"
    yield from (f"{each.name} has no moves to save" for each in found if each not in kept)
    for each in (each for each in kept if each.setting):
        arguments = ["--where", f"conversation={each.name}"]
        for name, value in each.setting.get("parameters", {}).items():
            arguments += "--set", f"{name}={value if isinstance(value, str) else dumps(value)}"
        if "facts" in each.setting:
            arguments += "--facts", str(_saved_facts(f"{path}.{each.name}", dumps(each.setting["facts"])))
        yield f"to check {each.name}, add {shlex.join(arguments)}"


def _saved_facts(stem: str, text: str) -> Path:
    """The user did not name this file, so one with other content stays, and ours gets a number."""
    paths = (Path(f"{stem}{f'.{n}' * (n > 1)}.facts.json") for n in count(1))
    path = next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == text.encode()))
    write_whole(path, [text])
    return path
