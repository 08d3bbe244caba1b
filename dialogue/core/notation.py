"""The papers' notation for a move: `challenge(b, a, r)`, `justify(a, n |-+ r)`, `offer(a, food=2)`."""

import json
import re
from collections.abc import Callable, Container, Mapping
from typing import Any

from msgspec import Struct

from dialogue.core.errors import BadValue
from dialogue.core.protocol import Locution
from dialogue.core.types import JSON, present

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(
    rf'{_STRING}|“[^”]*+”|(?:\|-|⊢)(?:[-+−⁺⁻]| +[-+−](?= ))?|[^"“⊢|,=()\[\]{{}}]+|.', re.DOTALL
)
_SPECIAL = re.compile(r'["“⊢|=()\[\]{}]')
_BARE = re.compile(r"[^\s\"“⊢|,=#()\[\]{}<>]+")
_NAME = re.compile(r"[^\W\d][\w -]*")
_SCALAR = re.compile(r"true|false|-?(?:0|[1-9][0-9]{0,999})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")
_SIGNS = {"+": "+", "⁺": "+", "-": "-", "−": "-", "⁻": "-"}
_CLOSER = {"(": ")", "[": "]", "{": "}"}
# Made once: `json.loads` and `json.dumps` make their own at each call that has an option.
_decode, _encode = json.JSONDecoder(strict=False).raw_decode, json.JSONEncoder(ensure_ascii=False).encode


class Argument(Struct):
    value: str
    name: str | None = None
    left: str | None = None  # of a turnstile, whose right side is `value`
    sign: str | None = None
    quoted: bool = False  # so that it is text, even if it spells a number
    left_quoted: bool = False


def split_arguments(text: str, plain: bool = False) -> list[Argument]:
    """Reads what stands between a move's parentheses; if `plain`, a list with no names or turnstiles."""
    if not _SPECIAL.search(text):
        return [Argument(part.strip()) for part in text.split(",")] if text.strip() else []
    arguments: list[Argument] = []
    argument, closers = Argument(""), []
    tokens: list[str] = []
    for token in _TOKEN.findall(text):
        if token in ('"', "“"):
            raise BadValue("has a quotation mark that is never closed")
        if token in _CLOSER:
            closers.append(_CLOSER[token])
        elif token in ")]}" and (not closers or closers.pop() != token):
            raise BadValue(f"has a {token} that closes nothing; put such text in quotes")
        if closers or token in ")]}":
            tokens.append(token)
        elif token == ",":
            argument.value, argument.quoted = _value(tokens), _is_quotation(tokens)
            tokens = []
            arguments.append(argument)
            argument = Argument("")
        elif token == "=" and not plain and argument == Argument("") and _names(tokens):
            argument.name, tokens = _value(tokens), []
        elif token.startswith(("|-", "⊢")) and not plain:
            if argument != Argument(""):
                raise BadValue("has a turnstile where none can stand; put such text in quotes")
            argument.left, argument.left_quoted = _value(tokens), _is_quotation(tokens)
            tokens = []
            argument.sign = None if token == "|-" else _SIGNS.get(token[-1])
        else:
            tokens.append(token)
    if closers:
        raise BadValue(f"lacks a closing {closers[-1]}")
    argument.value, argument.quoted = _value(tokens), _is_quotation(tokens)
    return [*arguments, argument] if text.strip() else []


def _names(tokens: list[str]) -> bool:
    text = "".join(tokens).strip()
    return bool(_NAME.fullmatch(text) and " " not in text) or bool(re.fullmatch(_STRING, text))


def _is_quotation(tokens: list[str]) -> bool:
    """Whether they are one quotation and nothing else."""
    text = "".join(tokens).strip()
    return text.startswith(('"', "“")) and text in tokens


def _value(tokens: list[str]) -> str:
    text = "".join(tokens).strip()
    if not _is_quotation(tokens):
        return text
    try:
        return text[1:-1] if text[0] == "“" else str(_decode(text)[0])
    except ValueError:
        raise BadValue("has a backslash in quotes that starts no escape; write it as \\\\") from None


def positional(locution: Locution, taken: Container[str | None]) -> list[str]:
    """The parameters that unnamed arguments fill, after the speaker. A turnstile may have `taken` some."""
    return [each.name for each in locution.parameters if not each.implicit and each.name not in taken]


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or start a new line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\u200d" else json.dumps(c)[1:-1] for c in text)


def quoted(text: str) -> str:
    return printable(_encode(text))


def shortened(text: str) -> str:
    return text if len(text) <= 120 else f"{text[:100]}…{text[-15:]}"


def excerpt(raw: Any) -> str:
    """Anything that a user sent, fit to quote in a message."""
    try:
        return quoted(shortened(raw)) if isinstance(raw, str) else printable(shortened(repr(raw)))
    except (ValueError, RecursionError):
        return "too large to show"


def write_value(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if _BARE.fullmatch(text) and text.isprintable() else quoted(text)


def scalar(text: str) -> Any:
    """What bare text means for a `Json` parameter: the number or truth value that it spells, or itself."""
    return _decode(bare)[0] if _SCALAR.fullmatch(bare := text.strip()) else text


def spells_scalar(value: Any) -> bool:
    return isinstance(value, str) and bool(_SCALAR.fullmatch(value.strip()))


def write_json(value: Any) -> str:
    """As `write_value`, but the text "1" is written apart from the number."""
    return quoted(value) if spells_scalar(value) else write_value(value)


def json_parameters(locution: Locution | None) -> list[str]:
    return [each.name for each in locution.parameters if present(each.local.type) == JSON] if locution else []


def _is_list_of_names(value: Any) -> bool:
    """Of several, which need no quotes."""
    return type(value) is list and len(value) > 1 and all(write_value(each) == each for each in value)


def write_move(
    move: Mapping[str, Any], locution: Locution | None, write: Callable[[str, Any], str] | None = None
) -> str:
    """A move whose fields have their usual names. Without its locution, every argument is named."""
    fields = {k: write(k, v) if write else write_value(v) for k, v in move.items() if k != "locution"}
    fields |= {
        name: quoted(move[name]) for name in json_parameters(locution) if spells_scalar(move.get(name))
    }
    if not write and _is_list_of_names(move.get("to")):
        fields["to"] = f"[{', '.join(move['to'])}]"
    arguments = [fields.pop("speaker")]
    if locution:
        form = locution.turnstile
        turnstile = None
        if form and form.left in fields and form.right in fields:
            sign = fields.pop(form.sign) if form.sign and fields.get(form.sign) in ("+", "-") else ""
            turnstile = f"{fields.pop(form.left)} |-{sign} {fields.pop(form.right)}"
        for name in positional(locution, move.keys() - fields.keys()):
            if name not in fields:
                break
            arguments.append(fields.pop(name))
        if turnstile:
            arguments.append(turnstile)
    arguments += (f"{name if _names([name]) else quoted(name)}={value}" for name, value in fields.items())
    return f"{move['locution']}({', '.join(arguments)})"
