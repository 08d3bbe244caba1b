from contextlib import suppress
from pathlib import Path
from typing import Any

from click import argument, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.cli.leaving import leave
from dialogue.cli.progress import status
from dialogue.core.errors import DialogueError
from dialogue.report import comparisons
from dialogue.report.files import require_own_file

_CONVERSE = 2.0  # seconds, for what is only a note


@argument("a")
@argument("b")
@o.size
@option("--save", metavar="FILE", type=Path, help="Write the dialogue that differs as a transcript.")
@o.as_json
@o.timeout
@o.given
def run(
    a: str, b: str, size: o.Many, save: Path | None, json: bool, timeout: float, given: dict[str, Any]
) -> None:
    """Find whether every dialogue that is legal under A stays legal under B.

    Exits with 0 if so, 1 with the shortest dialogue that differs, 2 on unusable input, and 3 if unknown.

    \b
    Examples:
      dialogue compare fatio fatio-finite
      dialogue compare old.dlg new.dlg --size Agent=3 --save broken.txt
    """
    ours, theirs, sizes = api.load(a), api.load(b), o.sizes(size)
    if save:
        require_own_file(save, saving.format_of(save), saving.inputs(ours, theirs))
    with status() as progress:
        result = ours.compare(theirs, sizes, timeout=timeout, progress=progress, **given)
    if result.verdict != "unknown":
        with suppress(DialogueError):  # the sizes or the setting may suit one direction only
            back = theirs.compare(ours, sizes, timeout=min(timeout, _CONVERSE), **given)
            result.notes[:0] = comparisons.converse(back, a, b)
    try:
        if save and result.trace:
            saving.save(save, result.trace, ours.rules)
        if save:
            result.notes.append(f"saved in {save}" if result.trace else f"{save} was not written")
    finally:  # a full disk must not cost the verdict
        if json:
            o.say_json(result)
        else:
            o.say(comparisons.comparison(result, ours.rules, a, b))
    leave(result.exit_code())
