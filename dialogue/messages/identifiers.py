"""FIPA's agent identifiers. A record has an agent's name; whatever else is said of it is kept beside that."""

from typing import TypeAlias

from dialogue.core.errors import BadValue
from dialogue.core.terms import Term, atom, text_of

Identifier: TypeAlias = dict[str, Term]
"""Its slots, in order: `:name`, `:addresses`, `:resolvers` and any of the user's own."""

_STANDARD = (":name", ":addresses", ":resolvers")


def read(term: Term) -> list[Identifier]:
    """The agents in a name, an identifier, or a list of those."""
    return [agent for each in items(term) if name(agent := _one(each))]


def items(term: Term) -> tuple[Term, ...]:
    if isinstance(term, str) or _head(term) == "agent-identifier":
        return (term,)
    return term[1:] if _head(term) in ("set", "sequence") else term


def name(agent: Identifier) -> str:
    return text_of(agent[":name"]).strip()


def write(agent: Identifier) -> Term:
    return ("agent-identifier", *(part for slot in agent.items() for part in slot))


def _head(term: tuple[Term, ...]) -> str:
    return term[0].lower() if term and isinstance(term[0], str) else ""


def _one(term: Term) -> Identifier:
    if isinstance(term, str):
        term = ("agent-identifier", ":name", term)
    keys = [key for key in term[1::2] if isinstance(key, str) and key.startswith(":")]
    if _head(term) != "agent-identifier" or len(term) != 2 * len(keys) + 1:
        raise BadValue("must be a name, or (agent-identifier :name NAME)")
    keys = [key.lower() if key.lower() in _STANDARD else key for key in keys]
    slots = dict(zip(keys, term[2::2], strict=True))
    if len(slots) < len(keys) or not isinstance(slots.get(":name"), str):
        raise BadValue("must have one :name, and no slot twice")
    agent: Identifier = {":name": _plain(slots.pop(":name"))}
    if addresses := items(slots.pop(":addresses", ())):
        agent[":addresses"] = ("sequence", *map(_plain, addresses))
    if resolvers := read(slots.pop(":resolvers", ())):
        agent[":resolvers"] = ("sequence", *map(write, resolvers))
    return agent | {key: _plain(value) for key, value in slots.items()}


def _plain(term: Term) -> str:
    return atom(text_of(term).strip(), portable=True)
