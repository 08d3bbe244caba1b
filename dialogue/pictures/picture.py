"""A finished picture, in any format."""

from os import PathLike
from pathlib import Path

from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.pictures import dot, mermaid, svg
from dialogue.pictures.model import Figure, Graph
from dialogue.report.files import Inputs, require_own_file, write_whole

WRITERS = {"svg": svg.write, "dot": dot.write, "mermaid": mermaid.write}
SUFFIXES = {".svg": "svg", ".dot": "dot", ".gv": "dot", ".mmd": "mermaid"}


class Picture:
    def __init__(self, figure: Figure, inputs: Inputs = ()) -> None:
        self._inputs = inputs
        self.figure = figure.readable() if isinstance(figure, Graph) else figure

    def text(self, format: str) -> str:
        """`format` is "svg", "dot" or "mermaid"."""
        if format not in WRITERS:
            raise DialogueError(f"a picture is written as {listed(WRITERS)}, not {format}")
        return WRITERS[format](self.figure)

    def save(self, file: str | PathLike[str]) -> None:
        """In the format that the suffix names."""
        format = format_of(path := Path(file))
        require_own_file(path, format, self._inputs)
        write_whole(path, [self.text(format)])

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        try:
            return {"image/svg+xml": self.text("svg")}
        except DialogueError:  # without the extra, the notebook shows the `repr`
            return {}

    def __repr__(self) -> str:
        return f"<Picture {self.figure.title!r}>"


def format_of(path: Path, suffixes: dict[str, str] = SUFFIXES) -> str:
    if path.suffix.lower() not in suffixes:
        raise DialogueError(f"cannot tell the format of {path}: end its name with {listed(suffixes)}")
    return suffixes[path.suffix.lower()]
