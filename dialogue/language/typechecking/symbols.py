"""The names that a spec declares, and which of them it uses."""

import json
from collections.abc import Iterable
from unicodedata import normalize

from dialogue.core import types as t
from dialogue.core.expressions import Expr, Local
from dialogue.core.limits import DIGITS
from dialogue.core.protocol import Host, Store, Variable
from dialogue.core.types import Type
from dialogue.language.diagnostics import Diagnostics
from dialogue.language.parsing import syntax as s

RESERVED = ("true", "false", "none", "speaker", "role", "nobody", "anyone", "_")

_FOREIGN_TYPES = {
    **dict.fromkeys(("string", "str"), "Write Text."),
    **dict.fromkeys(
        ("float", "real", "decimal", "number"), "Numbers are whole: use Int, in cents if need be."
    ),
    **dict.fromkeys(("list", "array"), "Write Seq[TYPE]."),
    **dict.fromkeys(("date", "datetime", "timestamp"), "Write Time."),
}


class Symbols:
    def __init__(self, diagnostics: Diagnostics, broken: set[str]) -> None:
        self.diagnostics = diagnostics
        self.broken = broken
        self.types: dict[str, Type] = dict(t.BUILT_IN)
        self.stores: dict[str, Store] = {}
        self.variables: dict[str, Variable] = {}
        self.hosts: dict[str, Host] = {}
        self.definitions: dict[str, s.Definition] = {}
        self.derived: dict[str, Expr] = {}  # what an embedded dialogue tells the outer one
        self.declared: dict[str, tuple[str, s.Node]] = {}  # what each name is, and where it was declared
        self.used: set[str] = set()  # read, or named as a type or a speaker
        self.written: set[str] = set()
        self.released: set[str] = set()
        self.private: set[str] = set()

    def error(self, node: s.Node, code: str, cause: str, suggestion: str) -> None:
        self.diagnostics.error(node.place, code, cause, suggestion)

    def unknown(self, name: s.Node, what: str, known: Iterable[str], otherwise: str = "") -> None:
        """Says nothing if the name may be declared on a line whose mistake is already reported."""
        if name.text in self.broken or s.ANY_NAME in self.broken:
            self.diagnostics.errors += 1
        else:
            self.diagnostics.unknown(name.place, what, name.text, known, otherwise)

    def declare(self, node: s.Node, what: str, name: str = "") -> bool:
        """Claims a name, which is the node's text unless the declaration only implies it."""
        name = name or node.text
        if name in self.declared:
            earlier, place = self.declared[name][0], self.declared[name][1].place
            cause = f"{name} is already declared ({earlier}, {place.source.name}:{place.line})"
        elif name in RESERVED or name in t.BUILT_IN or name in ("Set", "Seq"):
            cause = f"{name} is built in"
        else:
            self.declared[name] = what, node
            return True
        self.error(node, "duplicate", cause, "Rename one of them.")
        return False

    def enums_with(self, value: str) -> list[t.Enum]:
        enums = dict.fromkeys(each for each in self.types.values() if isinstance(each, t.Enum))
        return [enum for enum in enums if value in enum.values]

    def type(self, node: s.Type) -> Type:
        found = self.range(node.range) if isinstance(node, s.RangeType) else self._named_type(node)
        return t.maybe(found) if node.optional else found

    def columns(self, parameters: s.Parameters | None, defaults: bool = False) -> tuple[Local, ...]:
        found: dict[str, Local] = {}
        for parameter in parameters.items if parameters else ():
            name, default = parameter.name, parameter.default
            if name.text in found or name.text in RESERVED:
                self.error(name, "duplicate", f"the name {name.text} is taken", "Choose another.")
            if default and not defaults:
                self.error(default, "misplaced", "only a locution's parameters have defaults", "Remove it.")
            found[name.text] = Local(name.text, self.type(parameter.type))
        return tuple(found.values())

    def columns_of(self, name: str) -> tuple[Local, ...]:
        """The columns of a store, or the parameters of a definition."""
        if name in self.definitions:
            return self.columns(self.definitions[name].parameters)
        return self.stores[name].columns if name in self.stores else ()

    def string(self, node: s.String) -> str:
        try:
            return normalize("NFC", json.loads(node.text, strict=False)).strip()
        except ValueError:
            self.error(node, "syntax", "a backslash here starts no escape", "Write it as \\\\.")
            return node.text

    def number(self, node: s.Node, digits: str) -> int:
        if len(digits) <= DIGITS:
            return int(digits)
        self.error(node, "limit", f"a number has at most {DIGITS:,} digits", "Use a smaller one.")
        return 0

    def range(self, node: s.Range) -> Type:
        low, high = (self.number(node, bound) if bound else None for bound in node.text.split(".."))
        if low is not None and high is not None and low > high:
            self.error(node, "type", f"no number is in {node.text}", f"Write {high}..{low}.")
            return t.NOTHING
        return t.Ints(low, high)

    def _named_type(self, node: s.NamedType) -> Type:
        name = node.name.text
        if name in ("Set", "Seq"):
            return self._collection(node)
        if node.item:
            self.error(node, "type", f"{name} has no items", f"Write Set[{node.item.text}] or Seq[...].")
        elif name in self.types:
            self.used.add(name)
            return self.types[name]
        elif hint := _FOREIGN_TYPES.get(name.lower()):
            self.error(node.name, "unknown-name", f"there is no type called {name}", hint)
        else:
            self.unknown(node.name, "type", self.types, f"Declare it: `sort {name}`.")
        return t.NOTHING

    def _collection(self, node: s.NamedType) -> Type:
        kind = node.name.text
        item = self.type(node.item) if node.item else None
        if item is None or isinstance(item, t.Maybe | t.SetOf | t.SeqOf):
            cause = f"a {kind} holds plain values of one type"
            self.error(node, "type", cause, f"Write, say, {kind}[Agent]. For more structure, use a store.")
            return t.NOTHING
        return t.SetOf(item) if kind == "Set" else t.SeqOf(item)
