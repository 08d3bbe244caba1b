"""Generates the code that reads a tidy move's fields into local variables.

The code takes a value that is plainly fine as it is, and leaves any other to the reader of its type. If
anything is missing, unknown or wrong, it gives up and returns what `retry` makes of the move.
"""

import ast
from collections.abc import Mapping

from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.protocol import Locution
from dialogue.core.values import reader
from dialogue.referee.generation import pyast
from dialogue.referee.generation.pyast import Code, expression, statements
from dialogue.referee.generation.translate import Names, Translator
from dialogue.referee.runtime.form import Form, Tidy

_READ = """
try:
    REQUIRED
    REST
except (LookupError, TypeError, ValueError):
    return RETRY
"""
# Counting a mapping's fields is much quicker than testing their names, and is mostly enough.
_REST_OF_MAPPING = """
size = len(move)
if size != COUNT and "conversation" in move:
    size -= 1
if size == COUNT:
    ABSENT
else:
    OPTIONAL
    if size != COUNT and not KNOWN(move):
        raise KeyError
"""
_SMALL = 2**30 - 1  # Python compares integers of one digit fastest.


class FieldReader:
    """For moves that are mappings or, with `attributes`, structs that have an attribute for each field."""

    def __init__(
        self, form: Form, python: Translator, retry: ast.expr, attributes: Mapping[str, str] | None = None
    ) -> None:
        self.retry = retry
        self._form = form
        self._constant = python.constant
        self._attributes = attributes

    def raw(self, field: str, required: bool) -> ast.expr:
        """The field's value as the move has it."""
        if self._attributes is None:
            return expression("move[KEY]" if required else "move.get(KEY)", KEY=ast.Constant(field))
        if field not in self._attributes:
            return ast.Constant(None)
        return ast.Attribute(pyast.name("move"), self._attributes[field], ast.Load())

    def code(self, locution: Locution, names: Names) -> Code:
        speaker, *_ = locution.locals
        required = [speaker, *(parameter.local for parameter in locution.parameters if parameter.required)]
        optional = [parameter.local for parameter in locution.parameters if not parameter.required]
        first = [line for local in required for line in self._required(local, names)]
        rest = [line for local in optional for line in self._optional(local, names)]
        if self._attributes is None:
            absent = [line for local in optional for line in statements("A = None", A=names[local.name])]
            rest = statements(
                _REST_OF_MAPPING,
                COUNT=self._constant(len(required) + 1),  # The locution is a field too.
                OPTIONAL=rest,
                KNOWN=self._constant(self._form.known[locution.name].issuperset),
                ABSENT=absent,
            )
        else:
            for field in self._attributes:
                if not self._form.is_plain(locution, field):
                    rest += statements("if A is not None: raise KeyError", A=self.raw(field, required=False))
        # A parameter that seems absent may be inside another, where only the form can find it.
        for name, holder in self._form.nested[locution.name]:
            rest += statements(
                "if A is None and B is not None and type(move) is not TIDY: raise KeyError",
                A=names[name],
                B=names[holder],
                TIDY=self._constant(Tidy),
            )
        return statements(_READ, REQUIRED=first, REST=rest, RETRY=self.retry)

    def _required(self, local: Local, names: Names) -> Code:
        return self._convert(local, names[local.name], self.raw(local.name, required=True))

    def _optional(self, local: Local, names: Names) -> Code:
        variable = names[local.name]
        body = self._convert(local, variable, variable)
        if self._attributes is None:
            body += statements("size -= 1")
        raw = self.raw(local.name, required=False)
        return statements("A = RAW\nif A is not None: BODY", A=variable, RAW=raw, BODY=body)

    def _convert(self, local: Local, variable: ast.expr, raw: ast.expr) -> Code:
        """Sets the variable to the value that `raw` stands for."""
        type = t.present(local.type)
        parts: dict[str, object] = {"READ": reader(type)}
        match type:
            case t.AGENT:
                template = "try: A = AGENTS[RAW]\nexcept KeyError: A = READ(RAW)"
                parts["AGENTS"] = self._form.agents
                parts["READ"] = self._form.read_agent
            case t.Sort():
                template = "A = STRIP(RAW)\nif not (A and A.isascii()): A = READ(A)"
                parts["STRIP"] = str.strip
            case t.Enum(_, values):
                template = "try: A = VALUES[RAW]\nexcept KeyError: A = READ(RAW)"
                parts["VALUES"] = {value: value for value in values}
            case t.Ints(low, high):
                template = "A = RAW\nif type(A) is not int or A < LOW or A > HIGH: A = READ(A)"
                parts["LOW"] = -_SMALL if low is None else low
                parts["HIGH"] = _SMALL if high is None else high
            case _:
                # The other types have no shortcut, and their readers do all the work.
                template = "A = READ(RAW)"
        constants = {key: self._constant(value) for key, value in parts.items()}
        return statements(template, A=variable, RAW=raw, **constants)
