"""Writes what a command has made."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from click import get_current_context

from dialogue.api import Protocol
from dialogue.core.protocol import Rules
from dialogue.formats import registry
from dialogue.formats.format import Target
from dialogue.report.files import Inputs, require_own_file, write_whole
from dialogue.transcripts.convert import written


def inputs(*protocols: Protocol) -> list[str | Path | None]:
    """The files of these specs, and the command's facts."""
    return [get_current_context().params.get("facts"), *(file for each in protocols for file in each.files)]


def emit(output: Path | None, kind: str, parts: Iterable[str], inputs: Inputs) -> None:
    """To the file of `-o`, or else to standard output."""
    if output and output != Path("-"):
        require_own_file(output, kind, inputs)
        write_whole(output, parts)
    else:
        sys.stdout.writelines(parts)
        sys.stdout.flush()


def format_of(path: Path) -> str:
    """The format that a transcript's name asks for."""
    return next((each for each in registry.WRITABLE if path.suffix.lower() == f".{each}"), "paper")


def save(path: Path, moves: list[dict[str, Any]], rules: Rules) -> None:
    write_whole(path, written(moves, registry.named(format_of(path)), Target(rules.locutions.get)))
