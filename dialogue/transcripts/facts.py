"""Reads facts from a file: JSON, or an argumentation framework in the `.apx` format."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from dialogue.core.data import DECODER, RepeatedKey, read_whole
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.transcripts.text import WESTERN, may_be_western

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_NAME = rf"""{_QUOTED}|[^\s(),%"'][^\s(),%]*+(?:[ \t]++[^\s(),%]++)*+"""
_GAP = re.compile(r"(?:\s+|%\*(?:(?!\*%|%\*).)*+\*%|/\*.*?\*/|(?:%|#|//)[^\n]*)*+", re.DOTALL)
_FACT = re.compile(rf"(arg|att)\s*\(\s*({_NAME})\s*(?:,\s*({_NAME})\s*)?\)\s*\.?", re.IGNORECASE)


def read_facts(path: Path, encoding: str | None = None) -> Any:
    """`encoding` is for a file that is not in Unicode."""
    data = _bytes(path)
    rough = data.decode(json.detect_encoding(data), "replace")
    if path.suffix.lower() == ".apx" or _FACT.match(rough, _skip(rough, 0)):
        return _framework(_text(path, data, encoding or (WESTERN if may_be_western(data) else None)), path)
    if (facts := read_json(path, _text(path, data, encoding))) == {}:
        raise DialogueError(f"{path}: this names no fact; give each, even if it has no rows")
    return facts


def read_json(path: Path, text: str | None = None) -> Any:
    try:
        return DECODER.decode(_text(path, _bytes(path)) if text is None else text)
    except json.JSONDecodeError as error:
        raise DialogueError(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except RepeatedKey as error:
        raise DialogueError(f"{path}: this {error}") from None
    except (ValueError, RecursionError):
        raise DialogueError(f"{path}: a value is too long, or nested too deeply") from None
    except MemoryError:
        raise DialogueError(f"{path}: this has more values than the memory holds") from None


def _bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return read_whole(file)
    except OSError as error:
        raise DialogueError(f"{path}: {error.strerror}") from None


def _text(path: Path, data: bytes, encoding: str | None = None) -> str:
    for each in filter(None, [json.detect_encoding(data), encoding]):
        with suppress(UnicodeError):
            return re.sub(r"\r\n?", "\n", data.decode(each))
    raise DialogueError(f"{path}: this file's encoding is not {encoding or 'UTF-8'}; save it as UTF-8")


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
