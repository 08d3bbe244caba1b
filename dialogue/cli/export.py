from pathlib import Path
from typing import Any

from click import Choice, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving


@o.protocol
@option(
    "--to", type=Choice(["promela"], case_sensitive=False), default="promela", help="The language to write."
)
@o.size
@o.output
@o.given
def run(protocol: str, to: str, size: o.Many, output: Path | None, given: dict[str, Any]) -> None:
    """Write one instance of a protocol for the model checker SPIN.

    Example: dialogue export fatio --to promela --size Agent=3 --size Claim=1 > fatio.pml
    """
    loaded = api.load(protocol)
    saving.emit(output, to, [loaded.export(to, o.sizes(size), **given).rstrip(), "\n"], saving.inputs(loaded))
