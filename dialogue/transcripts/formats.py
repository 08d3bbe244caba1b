"""The formats of transcripts, and how to tell them from a file's name and its first lines."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from dialogue.messages import markup, reader
from dialogue.transcripts import papers, trips


class Format(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    PAPER = "paper"
    ACL = "acl"
    ACL_XML = "acl-xml"
    KQML = "kqml"
    SPADE = "spade"
    TRIPS = "trips"

    @property
    def of_messages(self) -> bool:
        """Whether it is an agent platform's."""
        return self in (Format.ACL, Format.ACL_XML, Format.KQML, Format.SPADE, Format.TRIPS)


def language(path: str, head: list[str]) -> str | None:
    suffix = Path(path).suffix.lower()
    return suffix[1:] if suffix in (".acl", ".kqml") else reader.language_of("".join(head))


def recognise(path: str, head: list[str], is_header: Callable[[str], bool]) -> Format:
    first, suffix = head[0].strip(), Path(path).suffix.lower()
    if trips.START.match(first):
        return Format.TRIPS
    if markup.starts(text := "".join(head)):
        return Format.SPADE if markup.is_xmpp(text) else Format.ACL_XML
    if first.startswith("{"):
        # The first line may be a damaged one.
        has_lines = any(line.startswith("{") and line.rstrip().endswith("}") for line in head[:2])
        return Format.JSONL if (first.endswith("}") or has_lines) and suffix != ".json" else Format.JSON
    if first.startswith("[") and (first[1:].lstrip()[:1] in ("", "{", "]") or suffix.startswith(".json")):
        return Format.JSON
    if suffix in (".jsonl", ".ndjson", ".json"):
        return Format.JSON if suffix == ".json" else Format.JSONL
    if suffix in (".csv", ".tsv") or any(map(is_header, head)):
        return Format.CSV
    if reader.starts(text):
        return Format(language(path, head) or Format.KQML)
    if any(map(papers.START.match, head)):
        return Format.PAPER
    return Format(suffix[1:]) if suffix in (".acl", ".kqml") else Format.CSV
