"""Formulas are terms, with one spelling for each operator. Any other term is an atom."""

from functools import lru_cache
from unicodedata import normalize

from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.limits import NESTING
from dialogue.core.notation import shortened
from dialogue.core.terms import Term, at, atom, quoted, read_term, text_of, write_term

MODALITIES = ("Bel", "Int", "Goal", "Does")
CONNECTIVES = ("not", "and", "or", "implies", "equiv")

SPELLINGS = {each.lower(): each for each in (*MODALITIES, *CONNECTIVES)}
SPELLINGS |= {"b": "Bel", "i": "Int", "des": "Goal"}
_LACKING = {
    **dict.fromkeys(("forall", "exists", "iota", "any", "all"), "this logic has no quantifiers"),
    **dict.fromkeys(("u", "uif", "bif", "pg"), "the only attitudes are Bel, Int and Goal"),
    **dict.fromkeys(("done", "feasible"), "the only operator of action is Does"),
    **dict.fromkeys(("=>", "->"), "write implies"),
    **dict.fromkeys(("<=>", "<->", "iff"), "write equiv"),
}
_INFIX = {*CONNECTIVES, "=>", "->", "<=>", "<->", "iff"}


def formula(source: Term, lenient: bool = False) -> Term:
    """Reads a text or a term. If `lenient`, a part that would be refused becomes a string, and so an atom."""
    try:
        return _normal(read_term(source) if isinstance(source, str) else source, lenient, 0)
    except BadValue as error:
        raise DialogueError(f"the formula {error}") from None


def split(term: Term) -> tuple[str, str, tuple[Term, ...]]:
    """A normal formula's operator, agent and operands, each empty if it has none."""
    if isinstance(term, tuple) and isinstance(head := term[0], str):
        if head in MODALITIES:
            return head, text_of(term[1]), term[2:]
        if head in CONNECTIVES:
            return head, "", term[1:]
    return "", "", ()


def _normal(term: Term, lenient: bool, depth: int) -> Term:
    if depth > NESTING:
        raise BadValue(f"is nested more than {NESTING} deep")
    while isinstance(term, tuple) and len(term) == 1:
        term = term[0]
    if cause := _mistake(term):
        if lenient:
            return _composed(quoted(write_term(term)))
        raise DialogueError(f"{shortened(write_term(term))} is not a formula: {cause}")
    if isinstance(term, str):
        return term.lower() if term.lower() in ("true", "false") else _composed(term)
    operator = SPELLINGS.get(_word(term[0]))
    if operator is None:
        return _composed(term)
    if operator in MODALITIES:
        return operator, _agent(term[1]), _normal(term[2], lenient, depth + 1)
    return operator, *(_normal(each, lenient, depth + 1) for each in term[1:])


def _mistake(term: Term) -> str | None:
    if isinstance(term, str):
        return "it lacks its operands, as in (not p) or (or p q)" if term.lower() in CONNECTIVES else None
    if not term:
        return "it is empty"
    head, operands = _word(term[0]), len(term) - 1
    operator = SPELLINGS.get(head)
    if _word(term[1]) in _INFIX and operator is None:
        return "the operator comes first, as in (implies p q)"
    if not head:
        return "it must begin with an operator or a predicate; join several formulas with and"
    if head in _LACKING:
        return f"{_LACKING[head]}. To have it as an atom, put it in quotation marks"
    if operator in MODALITIES and operands != 2:
        return f"{operator} takes an agent and one formula"
    if operator in MODALITIES and not _agent(term[1]):
        return "an agent is a name, or (agent-identifier :name NAME)"
    if operator == "not" and operands != 1:
        return "not takes one formula"
    if operator in ("implies", "equiv") and operands != 2:
        return f"{operator} takes two formulas"
    return None


def _word(term: Term) -> str:
    return term.lower() if isinstance(term, str) else ""


def _agent(term: Term) -> str:
    """The name, in quotation marks only if it needs them; empty if the term is no agent."""
    name = at(term, ":name") if _word(at(term, 1) or "") == "agent-identifier" else term
    return _name(name) if isinstance(name, str) else ""


@lru_cache(maxsize=256)
def _name(written: str) -> str:
    text = normalize("NFC", text_of(written)).strip()
    return atom(text) if text else ""


def _composed(term: Term) -> Term:
    return normalize("NFC", term) if isinstance(term, str) else tuple(map(_composed, term))
