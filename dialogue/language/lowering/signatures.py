"""Finds each locution's parameters and clauses: in its declaration, in flows and in extensions."""

from collections.abc import Iterable

from msgspec import Struct

from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.limits import LOCUTION_EDGES, PARAMETERS
from dialogue.core.names import ENVELOPE, field_key, fold
from dialogue.language.lowering.embedding import Embedding
from dialogue.language.lowering.flow import Edge, Flow
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols


class Signature(Struct):
    name: s.Name
    declared: s.Parameters | None  # the parameters, as written
    parameters: dict[str, Local]
    by: list[s.Name]
    clauses: list[s.Clause]
    edges: list[Edge]
    embedding: Embedding | None = None  # whose locution it is


def gather(
    symbols: Symbols, declarations: list[s.Declaration], flow: Flow, embeddings: Iterable[Embedding]
) -> dict[str, Signature]:
    """By folded name, in the order in which they are declared."""
    found: dict[str, Signature] = {}
    for locution in s.only(s.Locution, declarations):
        _add_locution(symbols, locution, found)
    for edge in flow.edges:
        _add_edge(symbols, edge, found)
    for embedding in embeddings:
        _add_embedded(symbols, embedding, found)
    for extension in s.only(s.Extend, declarations):
        for name in extension.locutions:
            for signature in named(symbols, name, found):
                _extend(symbols, signature, extension)
    return found


def _add_locution(symbols: Symbols, locution: s.Locution, found: dict[str, Signature]) -> None:
    name = locution.name
    if fold(name.text) in found:
        hint = f"To add rules to it, write `extend {name.text}`."
        symbols.error(name, "duplicate", f"the locution {name.text} is already declared", hint)
    else:
        found[fold(name.text)] = _signature(
            symbols, name, locution.parameters, [*locution.by], [*locution.clauses]
        )


def _add_edge(symbols: Symbols, edge: Edge, found: dict[str, Signature]) -> None:
    """An edge declares its locution if nothing else has. Any one of its edges may give the parameters."""
    key = fold(edge.locution.text)
    signature = found.get(key)
    if signature is None:
        signature = found[key] = _signature(symbols, edge.locution, edge.parameters, [], [])
    elif edge.parameters and not signature.declared and signature.edges:
        earlier = signature
        signature = found[key] = _signature(symbols, edge.locution, edge.parameters, [], earlier.clauses)
        signature.edges = earlier.edges
    elif edge.parameters and not _written_alike(edge.parameters, signature.declared):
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


def _add_embedded(symbols: Symbols, embedding: Embedding, found: dict[str, Signature]) -> None:
    for name, inner in embedding.rules.locutions.items():
        if own := found.get(fold(name)):
            symbols.error(own.name, "duplicate", f"{embedding.name} has this locution", "Rename it.")
        columns = {each.name: each.local for each in inner.parameters if not each.implicit}
        found[fold(name)] = Signature(embedding.node_of(name), None, columns, [], [], [], embedding)


def _extend(symbols: Symbols, signature: Signature, extension: s.Extend) -> None:
    signature.clauses += extension.clauses
    more = extension.parameters
    if more and signature.embedding:
        symbols.error(more, "misplaced", "an embedded locution keeps its parameters", "Extend its own spec.")
    elif more:
        # The papers' notation has the addressee straight after the speaker.
        items = sorted(_listed(signature.declared) + more.items, key=lambda each: each.name.text != "to")
        signature.declared = s.Parameters(more.place, tuple(items))
        signature.parameters = _signature(symbols, signature.name, signature.declared, [], []).parameters


def _written_alike(one: s.Parameters, other: s.Parameters | None) -> bool:
    return other is not None and one.words.split() == other.words.split()


def _listed(parameters: s.Parameters | None) -> tuple[s.Parameter, ...]:
    return parameters.items if parameters else ()


def named(symbols: Symbols, name: s.Name, found: dict[str, Signature]) -> list[Signature]:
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
    symbols: Symbols, name: s.Name, declared: s.Parameters | None, by: list[s.Name], clauses: list[s.Clause]
) -> Signature:
    columns = {column.name: column for column in symbols.columns(declared, defaults=True)}
    if len(columns) > PARAMETERS:
        symbols.error(
            name, "limit", f"a locution has at most {PARAMETERS} parameters", "Use a Seq or a Term."
        )
    keys: dict[str, str] = {}
    for node in (parameter.name for parameter in _listed(declared)):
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
