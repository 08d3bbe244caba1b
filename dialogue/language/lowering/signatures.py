"""Finds each locution's parameters and clauses: in its declaration, in flows and in extensions."""

from collections.abc import Iterable

from msgspec import Struct

from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.limits import LOCUTION_EDGES, PARAMETERS
from dialogue.core.names import ENVELOPE, field_key, fold
from dialogue.language.lowering.embedding import Embedding
from dialogue.language.lowering.flow import Edge, Flow
from dialogue.language.parsing.syntax import Declaration, Node
from dialogue.language.typechecking.symbols import Symbols


class Signature(Struct):
    name: Node
    declared: Node  # the parameters, as written
    parameters: dict[str, Local]
    by: list[Node]
    clauses: list[Node]
    edges: list[Edge]
    embedding: Embedding | None = None  # whose locution it is


def gather(
    symbols: Symbols, declarations: list[Declaration], flow: Flow, embeddings: Iterable[Embedding]
) -> dict[str, Signature]:
    """By folded name, in the order in which they are declared."""
    found: dict[str, Signature] = {}
    for declaration in declarations:
        if declaration.head.kind == "locution":
            name, parameters, by = declaration.head.items
            if fold(name.text) in found:
                hint = f"To add rules to it, write `extend {name.text}`."
                symbols.error(name, "duplicate", f"the locution {name.text} is already declared", hint)
            else:
                found[fold(name.text)] = _signature(
                    symbols, name, parameters, [*by.items], declaration.clauses
                )
    for edge in flow.edges:
        signature = found.get(key := fold(edge.locution.text))
        if signature is None or (edge.parameters and not signature.declared and signature.edges):
            edges = signature.edges if signature else []
            signature = found[key] = _signature(
                symbols, edge.locution, edge.parameters, [], signature.clauses if signature else []
            )
            signature.edges = edges
        elif edge.parameters and edge.parameters.words.split() != signature.declared.words.split():
            cause = f"{edge.locution.text} has other parameters elsewhere"
            symbols.error(
                edge.parameters, "duplicate", cause, "Declare them once; other edges may leave them out."
            )
        if signature.by:
            symbols.error(signature.by[0], "misplaced", "the flow already says who speaks", "Remove `by`.")
        if len(signature.edges) < LOCUTION_EDGES:
            signature.edges.append(edge)
        else:
            cause = f"a locution may be on at most {LOCUTION_EDGES:,} edges"
            symbols.error(signature.name, "limit", cause, "Keep the position in a variable or a store.")
    for embedding in embeddings:
        for title, inner in embedding.rules.locutions.items():
            if fold(title) in found:
                symbols.error(
                    found[fold(title)].name, "duplicate", f"{embedding.name} has this locution", "Rename it."
                )
            columns = {each.name: each.local for each in inner.parameters if not each.implicit}
            nothing = Node("absent", (), embedding.node.place)
            found[fold(title)] = Signature(embedding.node_of(title), nothing, columns, [], [], [], embedding)
    for declaration in (each for each in declarations if each.head.kind == "extend"):
        names, more = declaration.head.items
        for extended in (each for name in names.items for each in named(symbols, name, found)):
            extended.clauses += declaration.clauses
            if more and extended.embedding:
                symbols.error(
                    more, "misplaced", "an embedded locution keeps its parameters", "Extend its own spec."
                )
            elif more:
                # The papers' notation has the addressee straight after the speaker.
                items = sorted(
                    extended.declared.items + more.items, key=lambda each: each.items[0].text != "to"
                )
                extended.declared = Node(more.kind, tuple(items), more.place)
                extended.parameters = _signature(symbols, extended.name, extended.declared, [], []).parameters
    return found


def named(symbols: Symbols, name: Node, found: dict[str, Signature]) -> list[Signature]:
    if fold(name.text) in found:
        return [found[fold(name.text)]]
    # `any` is the spec's own locutions, and an embedding's name is all of its.
    meant = [
        each for each in found.values() if (each.embedding.name if each.embedding else "any") == name.text
    ]
    if not meant and name.text != "any":
        symbols.unknown(name, "locution", (each.name.text for each in found.values()))
    return meant


def _signature(
    symbols: Symbols, name: Node, declared: Node, by: list[Node], clauses: list[Node]
) -> Signature:
    columns = {column.name: column for column in symbols.columns(declared, defaults=True)}
    if len(columns) > PARAMETERS:
        symbols.error(
            name, "limit", f"a locution has at most {PARAMETERS} parameters", "Use a Seq or a Term."
        )
    keys: dict[str, str] = {}
    for node in (parameter.items[0] for parameter in declared.items):
        key = field_key(node.text)
        if key in ENVELOPE and node.text != "to":
            hint = "Choose another name. The rules can read id, reply_to and time without declaring them."
            symbols.error(node, "duplicate", f"every move already has the field {key}", hint)
        elif keys.setdefault(key, node.text) != node.text:
            cause = f"a transcript cannot tell {node.text} from {keys[key]}"
            symbols.error(node, "duplicate", cause, "Rename one of them.")
        elif node.text in symbols.variables or node.text in symbols.definitions:
            cause = f"{node.text} is also the name of a {symbols.declared[node.text][0]}"
            symbols.error(node, "duplicate", cause, "Rename one of them.")
        elif node.text == "to":
            type = columns["to"].type
            if t.base(type) not in (t.AGENT, t.NOTHING):
                symbols.error(
                    node, "type", "`to` is who is addressed", "Write `to: Agent`, or use another name."
                )
    return Signature(name, declared, columns, by, list(clauses), [])
