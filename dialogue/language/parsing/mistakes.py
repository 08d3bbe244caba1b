"""Explains a syntax error in the language's own words, and suggests what was meant."""

import re

from lark import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from dialogue.core.names import listed, nearest
from dialogue.language.diagnostics import Diagnostics, Place
from dialogue.language.parsing import grammar

_SLIPS = {"=": "Compare with ==.", "&": "Write and.", "|": "Write or.", "!": "Write not."}


def explain(error: UnexpectedInput, text: str, line: Place, diagnostics: Diagnostics) -> None:
    start, found = len(text), ""
    if isinstance(error, UnexpectedCharacters):
        start, found = error.pos_in_stream or 0, error.char
    elif isinstance(error, UnexpectedToken) and error.token.type != "$END":
        start, found = error.token.start_pos or 0, str(error.token)
    expected = grammar.spelled(error.interactive_parser.accepts())
    cause = f"{found} cannot stand here" if found else "this line ends too soon"
    near = nearest(found, filter(str.isalpha, expected), 0.7) if found.isalpha() else []
    first = re.split(r"[^\w-]", text)[0] or text[:1]
    if found == '"':
        cause, suggestion = "this quotation mark is never closed", "Close it on the same line."
    elif text.startswith("property") and re.search(r":\s*never\s", text):
        suggestion = "Write `always not ...`."
    elif text.startswith("property") and "fairness" in expected:
        suggestion = "Write `with weak fairness` or `with strong fairness`."
    elif text.startswith("known"):
        suggestion = "Write `known violation of PROPERTY: LOCUTION, ...`."
    elif near:
        suggestion = f"Did you mean {near[0]}?"
    elif found in _SLIPS and "and" in expected:
        suggestion = _SLIPS[found]
    elif start == 0 and "protocol" in expected:
        cause = f"no declaration starts with {first}"
        suggestion = f"Indent it, if it is a clause. Otherwise start with {listed(expected)}."
    elif "->" in expected and ":" in expected:
        start, found, cause = 0, first, f"no clause starts with {first}"
        verbs = nearest(first, ["add", "remove", "oblige", "release", "set", "met", "assumes", "written"])
        suggestion = f"Did you mean {verbs[0]}?" if verbs else "A guard has a name, as in `R1: condition`."
    elif "exists" in expected:
        suggestion = "Expected a value or a condition."
    elif "and" in expected:
        ends = [
            word for word in expected if word in (",", ")", "]", "}", "then", "else", grammar.END_OF_LINE)
        ]
        suggestion = f"Expected an operator, or {_choice(ends)}."
    else:
        suggestion = f"Expected {_choice(expected)}."
    place = Place(line.source, line.start + start, line.start + start + len(found))
    diagnostics.error(place, "syntax", cause, suggestion)


def _choice(expected: list[str]) -> str:
    return listed(word if " " in word else f"`{word}`" for word in expected)
