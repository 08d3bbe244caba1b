"""Reads FIPA ACL's string form and KQML, which are both written `(act :name value ...)`.

Platforms differ only in how they end and escape strings, and each way of doing so is a dialect. A message
is read in each dialect that it is likely to be in, and is refused if those readings differ.
"""

import re
from typing import NamedTuple

from dialogue.core.errors import BadValue
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.terms import LISP, Malformed, Syntax, Term, Unclosed, scan, write_term
from dialogue.messages.record import FIELDS, BadParameter, Record, build, locution

_FIPA_STRING = r'"(?:[^"\\]++|\\"?+)*+"'
# PADE escapes nothing, but it starts a new line after the content.
_PADE_STRING = rf'(?<=:content )".*?"(?=\s*?\n\s*+(?::(?:{"|".join(FIELDS)})\s|\)\s*+(?:\(\w|\Z)))'


def unescaped(text: str) -> str:
    return text.replace('\\"', '"')


DIALECTS = {
    "jade": Syntax(_FIPA_STRING, unescaped),
    "fipa": Syntax(_FIPA_STRING, unescaped, counts_bytes=True),
    "kqml": LISP,
    "pade": Syntax(_PADE_STRING, str),
}
# JADE leaves a backslash at the end of the content as it is; only the line's end shows that the string ends.
_SYNTAXES = DIALECTS | {"backslash": Syntax(r'"(?:[^"\\]++|\\(?:"(?! \n))?+)*+"', unescaped)}

_ACTS_OF_BOTH = {"request", "subscribe", "cancel"}
_ACTS_OF_FIPA = {
    *("accept-proposal", "agree", "cfp", "confirm", "disconfirm", "failure", "inform", "inform-if"),
    *("inform-ref", "not-understood", "propagate", "propose", "proxy", "query-if", "query-ref", "refuse"),
    *("reject-proposal", "request-when", "request-whenever"),
}
_ACT = re.compile(r"\(\s*([^\W\d][^\s()\";]*)")
_FIPA_SIGN = re.compile(r":(?:sender|receiver)\s*(?:\(\s*set\s*)?\(\s*agent-identifier|:conversationID", re.I)
_PADE_SIGN = re.compile(r"\(\S+\s*\n:(?:conversationID |sender \(agent-identifier\s*\n:name )")
# Only a double backslash or a counted string can make two dialects read a message differently.
_DOUBTFUL = re.compile(r'\\\\|#\d+"')
_BETWEEN = re.compile(r"(?:[\s\ufeff]++|[;#][^\n]*+|\$Id\b[^\n]*+)*+")


class Dialects(NamedTuple):
    """Those that a message may be in.

    The likely ones must agree on what it says. If none of them can read it, the others are tried in turn.
    """

    likely: tuple[str, ...]
    others: tuple[str, ...] = ()


def starts(text: str) -> bool:
    """Whether a text starts as a log of messages does, or has only comments so far."""
    return (start := skip(text, 0)) == len(text) or bool(_ACT.match(text, start))


def language_of(text: str) -> str | None:
    """Either "acl" or "kqml", if the first message of the text shows which."""
    found = _ACT.match(text, skip(text, 0))
    act = locution(found[1]) if found else ""
    if act in _ACTS_OF_FIPA or _FIPA_SIGN.search(text):
        return "acl"
    return None if act in _ACTS_OF_BOTH else "kqml"


def dialects_for(language: str | None, dialect: str | None) -> Dialects:
    """The dialect that the user named, or else those of the language, if that is known."""
    if dialect is not None:
        if dialect not in DIALECTS:
            raise BadValue(f"has no dialect {excerpt(dialect)}; there are {listed(DIALECTS, 'and')}")
        return Dialects((dialect,))
    if language == "acl":
        return Dialects(("jade", "fipa"), ("kqml", "backslash"))
    return Dialects(("kqml",), ("jade", "fipa")) if language else Dialects(("kqml", "jade", "fipa"))


def skip(text: str, position: int) -> int:
    """Passes over space, comments and a version control tag."""
    return found.end() if (found := _BETWEEN.match(text, position)) else position


def read(text: str, start: int, dialects: Dialects, whole: bool = True) -> tuple[Record, int]:
    """The message at `start`, and where it ends.

    If the text is not `whole`, then `Unclosed` means that the caller should try again with more of it.
    """
    if len(dialects.likely) > 1 and _PADE_SIGN.match(text, start):
        dialects = Dialects(("pade",), dialects.likely)
    readings: dict[str, tuple[Record, int]] = {}
    faults = []
    for dialect in (*dialects.likely, *dialects.others):
        if readings and dialect in dialects.others:
            break
        try:
            record, end = _message(text, start, _SYNTAXES[dialect])
        except Malformed as fault:
            if isinstance(fault, Unclosed) and not whole and dialect in dialects.likely:
                raise
            faults.append(fault)
        else:
            readings[dialect] = record, end
            if not _DOUBTFUL.search(text, start, end):
                break
    if not readings:
        raise faults[0]
    first, *rest = readings.values()
    if any(record != first[0] for record, _ in rest):
        options = listed(option("dialect", each) for each in readings)
        raise Malformed(f"has a string that can be read in two ways; choose with {options}", text, start)
    return first


def _message(text: str, start: int, syntax: Syntax) -> tuple[Record, int]:
    if not text.startswith("(", start):
        raise Malformed("must start with ( and its act, as in (inform :sender a)", text, start)
    places: list[int] = []
    term, end = scan(text, start, syntax, places)
    if not (term and isinstance(act := term[0], str) and act[0].isalpha()):
        raise Malformed("must start with its act, as in (inform :sender a)", text, start)
    parameters: list[tuple[str, Term]] = []
    starts = []  # of the parameters
    index = 1
    while index < len(term):
        name, value = term[index], term[index + 1 : index + 2]
        if name == "protocol" and term[index - 2] == ":protocol":  # PADE's names have a space in them
            index += 1
            continue
        if not (isinstance(name, str) and name.startswith(":") and name != ":"):
            cause = f"has {excerpt(write_term(name))} where a parameter such as :content should be"
            raise Malformed(cause, text, places[index])
        if not value or _is_standard_parameter(value[0]):
            raise Malformed(f"has no value for {excerpt(name)}", text, places[index])
        parameters.append((name[1:], value[0]))
        starts.append(places[index])
        index += 2
    try:
        return build(act, parameters), end
    except BadValue as error:
        place = starts[error.index] if isinstance(error, BadParameter) else start
        raise Malformed(str(error), text, place) from None


def _is_standard_parameter(term: Term) -> bool:
    return isinstance(term, str) and term[0] == ":" and fold(term[1:]) in FIELDS
