"""Writes a file whole, or not at all, and never over an input or over anything but an earlier output."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from shutil import copymode
from typing import IO

from dialogue.core.errors import DialogueError
from dialogue.transcripts.convert import first_move

Inputs = Iterable[str | PathLike[str] | None]


# How each kind of output begins. Any other kind is a transcript's format.
_OPENINGS = {
    "html": r"<!doctype html>.*?<title>Dialogue report</title>",
    "svg": r'<svg [^>]*>\s*<g id="graph0"',
    "dot": r'(di)?graph \{\s*graph \[fontname="Helvetica"',
    "mermaid": r"---\s+config: \{flowchart|sequenceDiagram\s+participant l0 ",
    "aif": r'\{\s*"nodes": \[',
    "promela": r"/\* .*?\n \* The number of states",
    "simulation": r'\{"conversation":"run-1",',
    "dlg": r"# Imported from ",
}
_HEAD = 4096  # bytes


def require_own_file(path: Path, kind: str, inputs: Inputs, field: str = "locution") -> None:
    """To be called before the work, so that none is wasted. The input `-` may be a file too.

    If the output is a transcript, each of its moves has this `field`.
    """
    if path == Path("-") or path.is_dir() or not path.parent.is_dir():
        raise DialogueError(f"cannot save to {path}: name a file in a folder that exists")
    taken = path.suffix.lower() == ".dlg" and kind != "dlg"
    for each in filter(None, inputs) if path.is_file() else ():
        with suppress(OSError):
            taken |= os.path.samestat(path.stat(), os.stat(0 if each == "-" else each))
    if taken:
        raise DialogueError(f"cannot save to {path}: that would overwrite a spec or an input")
    # After `--html *.txt`, the option's value is the first of the user's transcripts.
    if path.is_file() and path.stat().st_size and not _is_output(path, kind, field):
        cause = "it exists, and is not an earlier output of this kind"
        raise DialogueError(f"cannot save to {path}: {cause}; name another file, or remove this one")


def _is_output(path: Path, kind: str, field: str) -> bool:
    if kind in _OPENINGS:
        with path.open("rb") as file:
            return bool(re.match(_OPENINGS[kind], file.read(_HEAD).decode(errors="replace"), re.DOTALL))
    return field in first_move(path, kind)


def write_whole(path: Path, parts: Iterable[str]) -> None:
    """What was there stays until the new text is complete."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with _opened(path, "w") as file:
                return file.writelines(parts)
        with _opened(draft, "x") as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _opened(path: Path, mode: str) -> IO[str]:
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")
