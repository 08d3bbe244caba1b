"""Transcripts in each format and shape: checked, converted, drawn and made into a page."""

import csv
import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import dialogue
from benchmarks.sweep.cases import Case, Job
from benchmarks.sweep.inputs import CROWD, LONG, SHAPES, SHORT, Inputs
from benchmarks.workloads import Move
from dialogue import messages
from dialogue.formats.format import Target
from dialogue.formats.registry import FORMATS, WRITABLE
from dialogue.messages import writer
from dialogue.transcripts.convert import written


def _stanza(move: Move) -> str:
    metadata = {"performative": move["locution"]} | {
        key: value for key, value in move.items() if key not in ("speaker", "locution", "to")
    }
    fields = "".join(
        f'<field var="{key}"><value>{escape(str(value))}</value></field>'
        for key, value in metadata.items()
        if value is not None
    )
    to = f' to="{move["to"]}"' if move.get("to") else ""
    return (
        f'<message xmlns="jabber:client" from="{move["speaker"]}"{to}>'
        f'<x xmlns="jabber:x:data">{fields}<title>spade:x:metadata</title></x></message>\n'
    )


def _received(move: Move) -> str:
    return f'<R T="00:00:01" S="{move["speaker"]}">\n{writer.kqml(move)}</R>\n'


_ONLY_READ = {"spade": _stanza, "trips": _received}


def _text(moves: list[Move], format: str) -> str:
    if format in WRITABLE:
        return "".join(written(moves, FORMATS[format], Target(dialogue.load("fatio").rules.locutions.get)))
    return "".join(map(_ONLY_READ[format], moves))


@cache
def log(inputs: Inputs, format: str, shape: str, size: int) -> Path:
    return inputs.file(_text(inputs.moves(shape, size), format), format)


def _floor(inputs: Inputs, format: str, shape: str, size: int) -> Job:
    """The standard library's reader of the format; where it has none, `json.loads` of the same moves."""
    text = log(inputs, format, shape, size).read_text(encoding="utf-8")
    if format in ("csv", "tsv"):
        return lambda: all(csv.DictReader(text.splitlines(), delimiter="," if format == "csv" else "\t"))
    if format in ("acl-xml", "spade"):
        return partial(ElementTree.fromstring, f"<log>{text}</log>")
    return partial(json.loads, text) if format == "json" else inputs.decoding(shape)(size)


def cases(inputs: Inputs) -> Iterator[Case]:
    fatio = dialogue.load("fatio")

    def reading(call: Callable[[Path], object], format: str, shape: str, size: int) -> Job:
        return partial(call, log(inputs, format, shape, size))

    for format in FORMATS:
        for shape in SHAPES:
            job, floor = partial(reading, fatio.check, format, shape), partial(_floor, inputs, format, shape)
            yield Case("Protocol.check", f"{format}, {shape}", job, 200, floor)
    renaming = dialogue.Translation(locutions={"claim": "assert"})
    for what, how, call in (
        ("Protocol.check", "translated", partial(fatio.check, translation=renaming)),
        ("Protocol.check", "with a page", partial(fatio.check, html=inputs.folder / "page.html")),
        ("Protocol.draw", "sequence", lambda path: fatio.draw("sequence", path).text("mermaid")),
        ("Protocol.draw", "arguments", lambda path: fatio.draw("arguments", path).text("mermaid")),
        ("Protocol.aif", "jsonl", fatio.aif),
    ):
        for shape in LONG, CROWD:
            job = partial(reading, call, "jsonl", shape)
            yield Case(what, f"{how}, {shape}", job, 100, inputs.decoding(shape))

    def routing(size: int) -> Job:
        lines = (json.dumps(move | {"protocol": "fatio"}) + "\n" for move in inputs.moves(SHORT, size))
        return partial(dialogue.check, inputs.file(lines, "jsonl"))

    def parsing(parse: Callable[[str], object], size: int) -> Job:
        texts = list(map(writer.acl, inputs.moves(SHORT, size)))
        return lambda: all(map(parse, texts))

    yield Case("dialogue.check", SHORT, routing, 200, inputs.decoding(SHORT))
    for parse in messages.parse, messages.as_move:
        yield Case(
            f"dialogue.messages.{parse.__name__}", "acl", partial(parsing, parse), 200, inputs.decoding(SHORT)
        )
