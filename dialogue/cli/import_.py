from pathlib import Path

from click import argument

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving


@argument("file", metavar="FILE")
@o.output
def run(file: str, output: Path | None) -> None:
    """Write an AEA protocol specification as a spec.

    FILE is the YAML, or a README that has it in a fenced block; - is standard input.

    Example: dialogue import fipa.yaml > fipa.dlg
    """
    saving.emit(output, "dlg", [api.import_aea(file).rstrip(), "\n"], [file])
