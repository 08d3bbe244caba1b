"""A message's act and parameters as a flat record, and back. Every form of message passes through here."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from dialogue.core import times
from dialogue.core.errors import BadValue
from dialogue.core.names import ENVELOPE, field_key, fold
from dialogue.core.notation import excerpt
from dialogue.core.terms import LISP, Term, atom, quoted, read_term, read_terms, text_of, write_term
from dialogue.core.values import absent
from dialogue.messages import identifiers, zones

Record: TypeAlias = dict[str, Any]

FIELDS = {
    "sender": "speaker",
    "receiver": "to",
    "reply-to": "replies-to",
    **{name: name for name in ("content", "reply-with", "in-reply-to", "encoding", "language", "ontology")},
    "reply-by": "reply-by",
    "protocol": "protocol",
    "conversation-id": "conversation",
}
"""The record's field for each of FIPA's parameters."""

PARTIES = ("sender", "receiver", "reply-to")
_PARTIES = [FIELDS[name] for name in PARTIES]
_SPELLINGS = FIELDS | {"conversationid": "conversation", "conversation": "conversation", "time": "time"}
_ACTS = {"call-for-proposal": "cfp", "refuse-proposal": "reject-proposal"}
_OURS = "X-dialogue-"  # carries a field that the language has no parameter for
_THEIRS = "message-"  # keeps a parameter, such as KQML's :to, apart from the move's field of that name
_WORD = re.compile(r"[^\W\d][\w.-]*")
_MISSING = re.compile(r"\(\s*MTS-error\s", re.IGNORECASE)


class BadParameter(BadValue):
    def __init__(self, index: int, cause: str) -> None:
        super().__init__(cause)
        self.index = index


def build(act: str | None, parameters: Iterable[tuple[str, Term]]) -> Record:
    record: Record = {"locution": locution(act)} if act else {}
    seen = set()
    for index, (name, value) in enumerate(parameters):
        if (key := field_key(field := _field(name))) in seen or key == "locution":
            raise BadParameter(index, f"has {excerpt(name)} twice")
        seen.add(key)
        try:
            record |= _fields(field, value)
        except BadValue as error:
            raise BadParameter(index, f"has a {name} that {error}") from None
    return as_meant(record)


def from_texts(act: str | None, parameters: Iterable[tuple[str, Any]]) -> Record:
    """For values that are not terms: each is text, a list of names or None."""
    return build(act, ((name, _term(value)) for name, value in parameters if not absent(value)))


def _term(value: Any) -> Term:
    return ("set", *map(_term, value)) if isinstance(value, list) else quoted(str(value))


def locution(act: str) -> str:
    return _ACTS.get(fold(act), act.strip().lower())


@lru_cache(maxsize=1024)
def _field(name: str) -> str:
    if name.startswith(_OURS):
        return unquote(name.removeprefix(_OURS))
    reserved = field_key(name) in (*ENVELOPE, "bounced")
    return _SPELLINGS.get(fold(name)) or (_THEIRS + name.lower() if reserved else name)


def _fields(field: str, value: Term) -> Record:
    if field not in _PARTIES:
        text = text_of(value).strip()
        return {field: zones.read_deadline(text) if field == "reply-by" else text} if text else {}
    agents = identifiers.read(value)
    names = list(dict.fromkeys(map(identifiers.name, agents)))
    if len(names) > 1 and field == "speaker":
        raise BadValue("must be one agent")
    fields: Record = {field: names if len(names) > 1 else names[0]} if names else {}
    if any(len(agent) > 1 for agent in agents):
        fields[f"{field}-identifier"] = " ".join(write_term(identifiers.write(each)) for each in agents)
    return fields


def as_meant(record: Record) -> Record:
    """Rewrites, in place, what some platforms write in their own way."""
    if record.get("protocol", "").endswith("protocol"):  # PADE's names
        record["protocol"] = re.sub(r"^(fipa-.+?)(?:[ -]protocol)+$", r"\1", record["protocol"])
    if "time" in record and "reply-by" in record:
        record["reply-by"] = times.absolute(record["reply-by"], record["time"])
    if ";" in record.get("content", "") and fold(record.get("language", "")).endswith(("kif", "kqml")):
        with suppress(BadValue):
            terms = read_terms(record["content"], LISP)
            record["content"] = " ".join(map(write_term, terms)) or record["content"]
    if record.get("locution") == "failure" and (missing := _undelivered(record, record.get("speaker", ""))):
        record["bounced"], record["speaker"] = record["speaker"], missing
    return record


def _undelivered(record: Record, sender: str) -> str | None:
    """The receiver that a platform's AMS says it could not reach."""
    content = str(record.get("content", ""))
    if sender.partition("@")[0].lower() == "ams" and (found := _MISSING.search(content)):
        with suppress(BadValue, StopIteration):
            # Only the name is read, since JADE does not escape the cause that follows it.
            return next(map(identifiers.name, identifiers.read(next(read_terms(content[found.end() :])))))
    return None


def parameters(record: Record, fipa: bool) -> Iterator[tuple[str, Term]]:
    """What `build` reads back as this record. FIPA wants X- before the name of any parameter of one's own."""
    left = {field: value for field, value in record.items() if field != "locution" and not absent(value)}
    if record.get("locution") == "failure" and _undelivered(left, str(left.get("bounced"))) == left.get(
        "speaker", ""
    ):
        left["speaker"] = left.pop("bounced")
    for name, field in FIELDS.items():
        if field not in left:
            continue
        if field in _PARTIES:
            yield name, _party(field, left, fipa)
        elif field == "reply-by":
            yield name, _deadline(left.pop(field))
        else:
            yield name, quoted(_text(left.pop(field)))
    for field, value in left.items():
        yield _name(field, fipa), quoted(_text(value))


def act(record: Record) -> str:
    if not _WORD.fullmatch(word := "-".join(str(record["locution"]).split())):
        raise BadValue(f"the locution {excerpt(word)} is not a name, which a message needs")
    return word


def _party(field: str, left: Record, fipa: bool) -> Term:
    value = left.pop(field)
    names = [_text(each).strip() for each in (value if isinstance(value, list) else [value])]
    agents: list[Term] = [atom(name, portable=True) for name in names]
    if not fipa:
        return agents[0] if len(agents) == 1 else ("set", *agents)
    agents = [identifiers.write({":name": each}) for each in agents]
    with suppress(BadValue):
        whole = read_term(f"(set {left.get(f'{field}-identifier', '')})")
        described = _fields(field, whole)
        if len(described) == 2 and described[field] == value:  # unless the names have been changed since
            agents = list(whole[1:])
            del left[f"{field}-identifier"]
    return agents[0] if field == "speaker" and agents else ("set", *agents)


def _deadline(value: Any) -> Term:
    try:
        return zones.write_deadline(value)
    except BadValue as error:
        raise BadValue(f"reply-by {error}") from None


def _name(field: str, fipa: bool) -> str:
    for name in (field.removeprefix(_THEIRS), field):
        if _WORD.fullmatch(name) and _field(name) == field and (not fipa or name[:2].upper() == "X-"):
            return name
    return _OURS + quote(field, safe="")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
