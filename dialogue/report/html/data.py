"""What page.js is given to show."""

from msgspec import Struct

from dialogue.core.notation import printable

_LONGEST = 2_000  # characters of one text


class Note(Struct, omit_defaults=True):
    """What is said of a move, or of how a dialogue ends."""

    kind: str  # "violation", "late", "insincere", "unfinished"; or "" if it is no fault
    title: str
    lines: list[tuple[str, str]] = []  # each with a label, which may be empty


class View(Struct, omit_defaults=True):
    """A store, an obligation or a variable. Rows are places in the piece's `texts`."""

    rows: list[int]
    older: int = 0  # further rows, not listed
    added: list[int] = []
    removed: list[int] = []
    unlisted: int = 0  # further changes


class ShownMove(Struct, omit_defaults=True):
    place: str
    speaker: str
    to: list[str]
    text: str
    status: str
    views: dict[str, View] = {}  # of the parts that it changed
    notes: list[Note] = []


class Piece(Struct):
    """Consecutive moves, with the state before them. A report has all of a piece or none of it."""

    first: int
    status: str
    views: dict[str, View]
    texts: list[str]
    moves: int = 0
    steps: list[ShownMove] = []  # one for each receiver of a move to several


class Entry(Struct):
    """A conversation, or a property."""

    name: str
    about: str
    statuses: list[str]
    faulty: bool
    rules: list[str] = []
    moves: int = 0
    parts: dict[str, list[str]] = {}  # the names under each heading
    opening: Note | None = None
    ending: Note | None = None
    loop: int | None = None  # the moves before it
    pieces: list[Piece] = []


class Page(Struct):
    title: str
    summary: list[tuple[str, str]]
    noun: str
    entries: list[Entry]
    left_out: str = ""


def clipped(text: str) -> str:
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]}… ({len(text) - _LONGEST:,} more characters)"
    return printable(text)
