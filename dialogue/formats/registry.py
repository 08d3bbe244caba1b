"""All the formats. A file has the first of them that recognises it, so the more particular come first."""

from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.formats import expressions, json_array, json_lines, papers, table, trips, xml
from dialogue.formats.format import Format, Source

_FORMATS = (
    trips.TRIPS,
    xml.SPADE,
    xml.ACL_XML,
    json_lines.JSONL,
    json_array.JSON,
    table.CSV,
    table.TSV,
    expressions.ACL,
    expressions.KQML,
    papers.PAPER,
)
FORMATS = {each.name: each for each in sorted(_FORMATS, key=lambda each: (each.of_messages, each.name))}
WRITABLE = [name for name, each in FORMATS.items() if each.write]


def named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise DialogueError(f"there is no format {name}; there are {listed(FORMATS, 'and')}")
    return FORMATS[name.lower()]


def recognise(source: Source) -> Format:
    """Failing all else, it is a table, whose reader says best what is missing."""
    by_suffix = FORMATS.get(source.suffix[1:], table.CSV)
    return next(
        (each for each in _FORMATS if each.recognises(source)),
        by_suffix if by_suffix.of_messages else table.CSV,
    )
