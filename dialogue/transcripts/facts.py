"""Reads facts from a file: JSON, or an argumentation framework in the `.apx` format."""

import json
import re
from pathlib import Path
from typing import Any

from dialogue.core import files
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.formats.text import WESTERN, may_be_western

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_NAME = rf"""{_QUOTED}|[^\s(),%"'][^\s(),%]*+(?:[ \t]++[^\s(),%]++)*+"""
_GAP = re.compile(r"(?:\s+|%\*(?:(?!\*%|%\*).)*+\*%|/\*.*?\*/|(?:%|#|//)[^\n]*)*+", re.DOTALL)
_FACT = re.compile(rf"(arg|att)\s*\(\s*({_NAME})\s*(?:,\s*({_NAME})\s*)?\)\s*\.?", re.IGNORECASE)


def read_facts(path: Path, encoding: str | None = None) -> Any:
    """`encoding` is for a file that is not in Unicode."""
    data = files.read_bytes(path)
    rough = data.decode(json.detect_encoding(data), "replace")
    if path.suffix.lower() == ".apx" or _FACT.match(rough, _skip(rough, 0)):
        if not encoding and may_be_western(data):
            encoding = WESTERN
        return _framework(files.decode(path, data, fallback=encoding), path)
    if (facts := files.parse_json(path, files.decode(path, data, fallback=encoding))) == {}:
        raise DialogueError(f"{path}: this names no fact; give each, even if it has no rows")
    return facts


def _framework(text: str, path: Path) -> dict[str, list[list[str]]]:
    def error(place: int, cause: str) -> DialogueError:
        line = text.count("\n", 0, place) + 1
        return DialogueError(f"{path}:{line}: {cause}")

    rows: dict[str, dict[tuple[str, ...], int]] = {"arg": {}, "att": {}}
    place = 0
    while (place := _skip(text, place)) < len(text):
        found = _FACT.match(text, place)
        if not found or (found[1].lower() == "att") != bool(found[3]):
            written = excerpt(text[place:].partition("\n")[0])
            raise error(place, f"expected `arg(a).` or `att(a,b).`, not {written}")
        rows[found[1].lower()].setdefault(tuple(_unquoted(n) for n in found.groups()[1:] if n), place)
        place = found.end()
    for attack, place in rows["att"].items():
        for name in (name for name in attack if (name,) not in rows["arg"]):
            raise error(place, f"this attack names {excerpt(name)}, which no `arg` declares")
    return {name: list(map(list, found)) for name, found in rows.items()}


def _skip(text: str, place: int) -> int:
    return gap.end() if (gap := _GAP.match(text, place)) else place


def _unquoted(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "\"'" else name
