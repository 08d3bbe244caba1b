"""FIPA's white and yellow pages, for the protocol fipa-directory."""

from collections.abc import Iterator
from typing import Literal

from dialogue.agents.responder import Responder, reply
from dialogue.agents.view import Move, View
from dialogue.core.terms import Term, at, read_term, text_of, write_term


class Directory(Responder):
    """An AMS or a DF. It grants whatever the referee lets it, and reports failure otherwise."""

    def __init__(self, kind: Literal["ams", "df"]) -> None:
        super().__init__()
        self.pages = f"{kind}-agent-description"
        self._descriptions: dict[str, Term] = {}

    def respond(self, view: View, move: Move) -> Iterator[Move]:
        if move["locution"] != "request":
            return
        action = at(read_term(move.get("content", "()")), 1)
        description = at(action, 3, 2)
        if action is None or description is None or move["pages"] != self.pages:
            yield _reply(move, "refuse")
        elif move["action"] == "search":
            result = ("result", action, ("set", *self._search(view, description, at(action, 3, 3))))
            yield _reply(move, "inform", write_term((result,)))
        elif (verdict := view.check(done := _reply(move, "inform", write_term((("done", action),))))).ok:
            self._descriptions[move["speaker"]] = description
            yield done
        else:
            cause = "already-registered" if verdict.rule == "once" else "not-registered"
            yield _reply(move, "failure", write_term((action, (cause,))))

    def _search(self, view: View, template: Term, constraints: "Term | None") -> list[Term]:
        # The referee knows who is listed, which an agent that leaves the AMS no longer is.
        listed = {agent for directory, _, agent in view.store("entry") if directory == view.agent}
        found = [
            each for agent, each in self._descriptions.items() if agent in listed and _fits(template, each)
        ]
        most = text_of(at(constraints, ":max-results") or "")
        return found[: int(most)] if most.isdecimal() else found


def _reply(request: Move, locution: str, content: str | None = None) -> Move:
    return reply(request, locution, content) | {"to": request.get("replies-to") or request["speaker"]}


def _fits(template: Term, value: "Term | None") -> bool:
    """A template asks for each slot that it fills, and for each member of a set; the value may have more."""
    if isinstance(template, str):
        return isinstance(value, str) and text_of(template).casefold() == text_of(value).casefold()
    if at(template, 1) in ("set", "sequence"):
        members = value[1:] if isinstance(value, tuple) else ()
        return all(any(_fits(wanted, each) for each in members) for wanted in template[1:])
    if not isinstance(value, tuple):
        return False
    slots = dict(zip(value[1::2], value[2::2], strict=False))
    wanted_slots = zip(template[1::2], template[2::2], strict=False)
    return template[:1] == value[:1] and all(_fits(wanted, slots.get(name)) for name, wanted in wanted_slots)
