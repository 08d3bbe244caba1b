"""What a list of the bundled protocols needs to know, from a few lines of each spec and without compiling."""

import json
import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from dialogue.core.names import fold
from dialogue.language.loading import library
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse_only


class Outline(Struct, frozen=True):
    name: str
    type: str | None
    terminates: bool  # as declared; a test holds each bundled spec to it
    about: str


def outlines() -> list[Outline]:
    return [_outline(path) for path in library.bundled().values()]


def mentioning(names: set[str]) -> list[str]:
    """The bundled protocols that might have all these names, and so are worth compiling."""
    words = {word for name in names for word in fold(name).split("-")}
    return [name for name, path in library.bundled().items() if words <= _words(path)]


@cache
def _words(path: Path) -> set[str]:
    text = library.read(path).text
    others = ",".join(re.findall(r"(?m)^(?:protocol \S+ extends|embed \S+:) (.*)", text))
    inherited = (_words(path.with_stem(each.strip())) for each in others.split(",") if each)
    return set(re.findall(r"[^\W_]+", text.casefold())).union(*inherited)


@cache
def _outline(path: Path) -> Outline:
    declarations = parse_only(library.read(path), ("protocol", "about", "type", "known"))
    (header,) = s.only(s.Header, declarations)
    types = [_outline(path.with_stem(parent.text)).type for parent in header.parents]
    types += [line.name.text for line in s.only(s.DialogueType, declarations)]
    violated = [line.property.text for line in s.only(s.KnownViolation, declarations)]
    return Outline(
        name=header.name.text,
        type=next(filter(None, reversed(types)), None),
        terminates="terminates" not in violated,
        about=" ".join(json.loads(line.description.text) for line in s.only(s.About, declarations)),
    )
