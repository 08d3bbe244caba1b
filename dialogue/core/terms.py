"""Terms, written as S-expressions. An atom is its own text, quotes included; a list is a tuple.

This is the one reader for specs, moves, ACL, SL, KQML and KIF. Each is a `Syntax`, and a string comes out
of all of them spelled the same way, so any term that is read can be written and read again as `PLAIN`.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeAlias

from dialogue.core.errors import BadValue
from dialogue.core.limits import NESTING, TOKENS

Term: TypeAlias = "str | tuple[Term, ...]"

# SL's operator | stands alone, so a name in bars must hug its text, or follow a package's colon.
_BARRED = r"""\|[^\s()|"](?:[^|\n]*+(?<!\s))\|(?![^\s()])|[^\s()"|;]*+(?<=:)\|[^|\n]*+\|"""
# A bar at either end of a word, or after a colon, could open or close such a name.
_WORD = re.compile(r'(?!\||.*:\|)[^\s()"]++(?<!\|)')
_PORTABLE_WORD = re.compile(r'[A-Za-z](?:(?![()";|\\])[!-~])*+')
_TO_ESCAPE = re.compile(r'\\(?=[\\"]|\Z)')


class Malformed(BadValue):
    """A fault at a place in a text."""

    def __init__(self, cause: str, text: str, position: int) -> None:
        self.cause = cause
        self.line = text.count("\n", 0, position) + 1
        self.column = position - text.rfind("\n", 0, position)
        super().__init__(f"{cause} (line {self.line}, column {self.column})")


class Unclosed(Malformed):
    """One that more text might mend."""


def quoted(text: str) -> str:
    return '"' + (_TO_ESCAPE.sub(r"\\\\", text) if "\\" in text else text).replace('"', '\\"') + '"'


def _unescaped(text: str) -> str:
    return "\\".join([part.replace('\\"', '"') for part in text.split("\\\\")])


def text_of(term: Term) -> str:
    """What a string holds; any other term as it is written."""
    return _unescaped(term[1:-1]) if isinstance(term, str) and term.startswith('"') else write_term(term)


class Syntax:
    """How strings end and are escaped, whether ; starts a comment, and what the N of #N" counts."""

    def __init__(
        self,
        string: str = r'"(?:[^"\\]++|\\.)*+"',
        unescaped: Callable[[str], str] | None = None,
        comments: bool = False,
        counts_bytes: bool = False,
    ) -> None:
        self.unescaped, self.counts_bytes = unescaped, counts_bytes
        comment, word = (r";[^\n]*+", r'[^\s()";]++') if comments else ("(?!)", r'[^\s()"]++')
        self.token = re.compile(
            rf'(?P<open>\()|(?P<close>\))|(?P<string>{string})|(?P<quote>")|#(?P<count>[0-9]{{1,18}})"'
            rf"|(?P<comment>{comment})|{_BARRED}|{word}",
            re.DOTALL,
        )


PLAIN = Syntax()  # and SL, where ; is an operator
LISP = Syntax(comments=True)  # KIF and KQML


def scan(
    text: str, position: int = 0, syntax: Syntax = PLAIN, places: list[int] | None = None
) -> "tuple[Term | None, int]":
    """The next term, if there is one, and where it ends. `places` gets the start of each of its items."""
    items: list[Term] = []
    outer: list[tuple[int, list[Term]]] = []
    term: Term
    left = TOKENS
    while token := syntax.token.search(text, position):
        if (left := left - 1) < 0:
            raise Malformed(f"has more than {TOKENS:,} words and brackets", text, position)
        kind, (start, position), term = token.lastgroup, token.span(), token[0]
        if places is not None and len(outer) == 1 and kind not in ("close", "comment"):
            places.append(start)
        if kind == "open":
            if len(outer) == NESTING:
                raise Malformed(f"is nested more than {NESTING} deep", text, start)
            outer.append((start, items))
            items = []
            continue
        if kind == "comment":
            continue
        if kind == "close":
            if not outer:
                raise Malformed("has a ) that closes nothing", text, start)
            term, items = tuple(items), outer.pop()[1]
        elif kind == "string" and syntax.unescaped:
            term = quoted(syntax.unescaped(token[0][1:-1]))
        elif kind == "count":
            held = _counted(token, syntax)
            term, position = quoted(held), position + len(held)
        elif kind == "quote":
            raise Unclosed("has a quotation mark that is never closed", text, start)
        if not outer:
            return term, position
        items.append(term)
    if outer:
        raise Unclosed("has a ( that is never closed", text, outer[-1][0])
    return None, len(text)


def _counted(token: re.Match[str], syntax: Syntax) -> str:
    count, text = int(token["count"]), token.string
    held = text[token.end() : token.end() + count]
    data = held.encode(errors="surrogatepass")[:count]
    if len(data if syntax.counts_bytes else held) < count:
        raise Unclosed(f"has a string that is shorter than its {token[0]} says", text, token.start())
    try:
        return data.decode(errors="surrogatepass") if syntax.counts_bytes else held
    except UnicodeError:
        raise Malformed(f"has a {token[0]} that ends inside a character", text, token.start()) from None


def read_terms(text: str, syntax: Syntax = PLAIN) -> Iterator[Term]:
    term, position = scan(text, 0, syntax)
    while term is not None:
        yield term
        term, position = scan(text, position, syntax)


def read_term(text: str, syntax: Syntax = PLAIN) -> Term:
    terms = list(read_terms(text, syntax))
    if len(terms) != 1:
        raise BadValue("must be one term, such as p or (implies p q)")
    return terms[0]


def write_term(term: Term) -> str:
    return term if isinstance(term, str) else f"({' '.join(map(write_term, term))})"


def parts(term: Term) -> Iterator[Term]:
    """The term and all that is in it, from the outside in."""
    yield term
    for part in term if isinstance(term, tuple) else ():
        yield from parts(part)


def at(term: "Term | None", *path: int | str) -> "Term | None":
    """The part that a path leads to, if any. A step is a place, counted from 1, or the `:name` before it."""
    for step in path:
        if not isinstance(term, tuple):
            return None
        if isinstance(step, int):
            found = term[step - 1 : step]
        else:
            name = step.casefold()
            found = tuple(v for key, v in pairwise(term) if isinstance(key, str) and key.casefold() == name)
        if len(found) > 1:
            raise BadValue(f"has {step} more than once")
        term = found[0] if found else None
    return term


def slot(term: Term, name: str) -> Term:
    """The one value that a term gives a name, at any depth, as `(name V)` or `:name V`; or its only atom."""
    word = name.casefold()
    values: list[Term] = []
    for part in parts(term):
        if isinstance(part, tuple):
            keys = (word, f":{word}") if len(part) == 2 else (f":{word}",)
            values += (v for key, v in pairwise(part) if isinstance(key, str) and key.casefold() in keys)
    found = list(dict.fromkeys(values))
    while not found and isinstance(term, tuple) and len(term) == 1:
        term = term[0]
    if len(found) > 1 or not (found or isinstance(term, str)):
        raise BadValue(f"must have one ({name} VALUE) or :{name} VALUE")
    return found[0] if found else term


def atom(text: str, portable: bool = False) -> str:
    """Text as one atom. It is bare if it reads back as itself in any term, and is otherwise a string.

    A `portable` atom is for other platforms' readers of messages, which take fewer words than ours.
    """
    return text if (_PORTABLE_WORD if portable else _WORD).fullmatch(text) else quoted(text)


def as_term(text: str) -> Term:
    """Text that reads as one term is that term, so a claim may be a formula. Any other is an atom."""
    try:
        return read_term(text)
    except BadValue:
        return quoted(text)
