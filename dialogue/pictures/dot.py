"""Graphviz's language. A graph is left to `dot`; a sequence has every place fixed, so `neato` only draws."""

from collections.abc import Iterator
from unicodedata import east_asian_width

from dialogue.pictures.model import Figure, Graph, Sequence, Shape, caption, lines

_FONT = 'fontname="Helvetica"'
_MARK = 'color="#c2410c", penwidth=2.6'
_SHAPES: dict[Shape, str] = {
    "plain": 'style="rounded,filled"',
    "start": 'style="rounded,filled"',
    "stop": 'style="rounded,filled,dashed", peripheries=2',
    "end": 'style="rounded,filled", peripheries=2',
    "box": "style=filled",
    "aside": "style=dashed",
}
_LINE, _LETTER = 15, 7  # points; a letter is about that wide


def write(figure: Figure) -> str:
    title = _text([*caption(figure), " "])
    # A background of its own keeps it legible on a dark page.
    head = [
        f"graph [{_FONT}, fontsize=12, bgcolor=white, pad=0.2, labelloc=t, label={title}]",
        f'node [{_FONT}, fontsize=12, shape=box, fillcolor="#eef2f7", height=0.35, margin="0.14,0.06"]',
        f"edge [{_FONT}, fontsize=11, arrowsize=0.8]",
    ]
    body = _graph(figure) if isinstance(figure, Graph) else _sequence(figure)
    return "digraph {\n" + "".join(f"  {line}\n" for line in (*head, *body)) + "}\n"


def _graph(graph: Graph) -> Iterator[str]:
    yield f"graph [nodesep=0.5, ranksep=0.45, rankdir={'BT' if graph.upwards else 'TB'}]"
    for n, node in graph.nodes.items():
        yield f"n{n} [label={_text(lines(node.label))}, {_SHAPES[node.shape]}{f', {_MARK}' * node.marked}]"
        if node.shape == "start":
            yield from (f"s{n} [shape=point, width=0.12, fillcolor=black]", f"s{n} -> n{n}")
    for edge in graph.edges:
        label = _text([f"  {line}  " for line in lines(edge.label)])  # the spaces keep it off the lines
        style = ", style=dashed" if edge.dashed else ""
        mark = f", {_MARK}" if edge.marked else ""
        yield f"n{edge.source} -> n{edge.target} [label={label}{style}{mark}]"
    yield from (f"n{one} -> n{other} [style=invis]" for one, other in graph.stacked())


def _sequence(sequence: Sequence) -> Iterator[str]:
    heads = [lines((each,), 16) for each in sequence.lanes]
    labels = [lines(each.label) for each in sequence.messages]
    # Labels have a row each, so only the heads can collide: they get room for the widest letters.
    gap = 30 + max([90, *map(_width, labels), *(1.7 * _width(each) for each in heads)])
    yield "graph [layout=neato, inputscale=72, splines=false, outputorder=edgesfirst]"
    y = _LINE * max(map(len, heads)) / 2 + 10
    for n, (message, label) in enumerate(zip(sequence.messages, labels, strict=True)):
        source, target, height = message.source, message.target, _LINE * len(label) + 8
        y += 12 + height
        mark = f", {_MARK}" if message.refused else ""
        if source is None:
            x, look = (len(heads) - 1) / 2, 'style="filled,dashed", fillcolor=white'
        elif target is None:
            x, look = source, f"style=filled, fillcolor=white{mark}"
        else:
            x, look = source + (0.5 if target > source else -0.5), "shape=plain"
            for end, lane in ("a", source), ("b", target):
                yield f'{end}{n} [shape=point, width=0, style=invis, pos="{lane * gap:g},{-y:g}!"]'
            yield f"a{n} -> b{n} [style={'dashed' if message.refused else 'solid'}{mark}]"
        yield f'm{n} [label={_text(label)}, {look}, height=0.2, pos="{x * gap:g},{height / 2 - y:g}!"]'
    for n, head in enumerate(heads):
        yield f'l{n} [label={_text(head)}, style=filled, pos="{n * gap:g},0!"]'
        yield f'f{n} [shape=point, width=0, style=invis, pos="{n * gap:g},{-y - 16:g}!"]'
        yield f"l{n} -> f{n} [arrowhead=none, color=gray60]"


def _width(label: list[str]) -> int:
    cells = (sum(1 + (east_asian_width(letter) in "WF") for letter in line) for line in label)
    return _LETTER * max(cells, default=0)


def _text(label: list[str]) -> str:
    """Graphviz reads its own escapes, such as \\N, and HTML's entities, even within quotes."""
    safe = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in label)
    return '"' + "\\n".join(safe) + '"'
