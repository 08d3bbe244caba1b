"""Mermaid, which GitHub draws. Fills and text are left to the page's theme, light or dark."""

import re
from collections.abc import Iterator

from dialogue.pictures.model import Figure, Graph, Sequence, Shape, caption, lines

_SHAPES: dict[Shape, str] = {
    "plain": "({})", "start": "({})", "stop": "([{}]):::broken", "end": "[[{}]]", "box": "[{}]",
    "aside": "[{}]:::broken",
}  # fmt: skip
# Lines are broken already, and labels side by side need room.
_CONFIG = "---\nconfig: {flowchart: {wrappingWidth: 420, nodeSpacing: 80}}\n---\n"
_MARK = "stroke:#e8590c,stroke-width:4px"
_CLASSES = {"caption": "fill:none,stroke:none", "broken": "stroke-dasharray:4 3"}
_ACTIVE = re.compile(
    r"[^\w ,.:()'=?+-]"  # markup of any kind
    r"|\b_|_\b|^[-+=]|(?<=www)\.|(?<=\d)[.)](?= )"  # Markdown
    r"|:(?! )|(?<=wrap):|(?<=direction) "  # what Mermaid acts on even within quotes
)
# Some versions look for formulas, line breaks and icons after decoding, so an unseen joiner splits those.
_DECODED = re.compile(r"(?<=\$)(?=\$)|(?<=\\)(?=n)|(?<=:)(?=fa-)")


def write(figure: Figure) -> str:
    if isinstance(figure, Graph):
        head, body = f"{_CONFIG}flowchart {'BT' if figure.upwards else 'TB'}", _graph(figure)
    else:
        head, body = "sequenceDiagram", _sequence(figure)
    return f"{head}\n" + "".join(f"  {line}\n" for line in body)


def _graph(graph: Graph) -> Iterator[str]:
    for n, node in graph.nodes.items():
        yield f"n{n}" + _SHAPES[node.shape].format(f'"{_text(lines(node.label))}"')
    for edge in graph.edges:
        label = f'|"{_text(lines(edge.label))}"|' if edge.label else ""
        yield f"n{edge.source} {'-.->' if edge.dashed else '-->'}{label} n{edge.target}"
    starts = [n for n, node in graph.nodes.items() if node.shape == "start"]
    yield from (f's{n}((" ")) --> n{n}' for n in starts)
    yield from (f"n{one} ~~~ n{other}" for one, other in graph.stacked())
    yield f'caption["{_text(caption(graph, 52))}"]:::caption'
    if graph.nodes:  # an unseen link keeps the caption on top
        yield "n0 ~~~ caption" if graph.upwards else f"caption ~~~ {f's{starts[0]}' if starts else 'n0'}"
    yield from (f"classDef {name} {style}" for name, style in _CLASSES.items())
    yield from (f"style n{n} {_MARK}" for n, node in graph.nodes.items() if node.marked)
    if marked := [str(n) for n, edge in enumerate(graph.edges) if edge.marked]:
        yield f"linkStyle {','.join(marked)} {_MARK}"
    if dashed := [str(n) for n, edge in enumerate(graph.edges) if edge.dashed]:
        yield f"linkStyle {','.join(dashed)} stroke-dasharray:7 5"  # some themes' own dots look solid


def _sequence(sequence: Sequence) -> Iterator[str]:
    for n, lane in enumerate(sequence.lanes):
        yield f"participant l{n} as {_text(lines((lane,), 16))}"
    across = f"l0,l{len(sequence.lanes) - 1}" if sequence.lanes[1:] else "l0"
    yield f"Note over {across}: {_text(caption(sequence, 32))}"  # over several lanes, a note does not grow
    for each in sequence.messages:
        label = _text(lines(each.label, 32))
        if each.target is None:
            yield f"Note over {across if each.source is None else f'l{each.source}'}: {label}"
        else:
            yield f"l{each.source}{'--x' if each.refused else '->>'}l{each.target}: {label}"


def _text(label: list[str]) -> str:
    parted = (_DECODED.sub("\u2060", line) for line in label)
    return "<br>".join(_ACTIVE.sub(lambda found: f"#{ord(found[0])};", line) for line in parted) or "#32;"
