"""Records as FIPA ACL's string form and as KQML."""

import re
from contextlib import suppress

from dialogue.core.errors import BadValue
from dialogue.core.terms import Term, atom, read_term, text_of, write_term
from dialogue.messages.reader import DIALECTS
from dialogue.messages.record import PARTIES, Record, act, parameters

_DISPUTED = re.compile(r'\\(?:[\\"]|\Z)')  # the dialects read such a backslash differently


def acl(record: Record) -> str:
    lines = [f"({act(record).upper()}"]
    for name, value in parameters(record, fipa=True):
        lines.append(f" :{name} {_written(value if name == 'content' else _bare(value))}")
    return "\n".join(lines) + ")\n"


def kqml(record: Record) -> str:
    parts = [
        f":{name} {(name not in PARTIES and _as_list(value)) or _written(_bare(value))}"
        for name, value in parameters(record, fipa=False)
    ]
    return f"({' '.join([act(record), *parts])})\n"


def _bare(value: Term) -> Term:
    return atom(text_of(value), portable=True) if isinstance(value, str) and value[0] == '"' else value


def _as_list(value: Term) -> str | None:
    """KQML's content is a list wherever it can be."""
    if isinstance(value, str) and (text := text_of(value)).startswith("("):
        with suppress(BadValue):
            if all(write_term(read_term(text, DIALECTS[each])) == text for each in ("kqml", "jade")):
                return text
    return None


def _written(term: Term) -> str:
    if not isinstance(term, str):
        return f"({' '.join(map(_written, term))})"
    if term.startswith('"') and _DISPUTED.search(text := text_of(term)):
        text = text.replace("\r\n", "\n")  # as a file is read, or the count would run past its end
        size = len(text.encode(errors="surrogatepass"))
        return f'#{size}"{text.ljust(size)}'  # a reader that counts characters takes only spaces besides
    return term
