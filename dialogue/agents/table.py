"""A dialogue in which a person has some seats and random players the rest. It does no I/O."""

from collections.abc import Mapping, Sequence
from itertools import product
from random import Random
from typing import Any

from msgspec import Struct

from dialogue.agents import decisions
from dialogue.agents.chance import Values
from dialogue.agents.players import RandomPlayer
from dialogue.agents.view import Move, View, spelt_out
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.names import fold, listed, misspells
from dialogue.core.notation import excerpt
from dialogue.referee.program import Program
from dialogue.referee.setting import Setting
from dialogue.referee.state.arguments import read_participants
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Verdict
from dialogue.solve.player import Expert
from dialogue.verify.start import from_referee

_IN_A_ROW = 20  # moves by the others, before the person is asked again


class Said(Struct):
    move: Move
    by_person: bool
    is_seen: bool


class Table:
    """A seat is an agent's name, or a role, which then names its agent. With none, the person has all."""

    def __init__(
        self,
        program: Program,
        given: Mapping[str, Any],
        seats: Sequence[str],
        sizes: Mapping[str, Any],
        seed: int,
        expert: bool = False,
    ) -> None:
        self.program, self.seats = program, list(read_participants(seats or None) or ())
        roles = [name for name, each in program.rules.variables.items() if each.kind == "role"]
        for seat, role in product(self.seats, roles):
            if seat not in roles and misspells(seat, role):
                raise DialogueError(f"there is no role called {excerpt(seat)}; did you mean {role}?")
        arguments = dict(given)
        if expert and not (self.seats and set(self.seats) < set(roles)):
            raise DialogueError("to play against the solver, take one of the protocol's roles with --as")
        if any(seat in roles for seat in self.seats):
            arguments["roles"] = {role: role for role in roles} | dict(given.get("roles") or {})
            self.seats = [arguments["roles"].get(seat, seat) for seat in self.seats]
        start = from_referee(program.referee(Setting(program, **arguments, without_hosts=True)))
        values = Values(program, start, sizes, Random(seed))
        agents = values.agents
        if strangers := [seat for seat in self.seats if seat not in agents]:
            if start.participants:
                raise DialogueError(f"{listed(map(excerpt, strangers), 'and')} is not among the participants")
            spare = [each for each in values.instance.unnamed(t.AGENT) if each not in self.seats]
            agents = strangers + [each for each in agents if each not in spare[: len(strangers)]]
        self.others = [each for each in agents if each not in self.seats] if self.seats else []
        self.setting = Setting(
            program, **{**arguments, "participants": agents} if self.seats else arguments, without_hosts=True
        )
        self.referee = program.referee(self.setting)
        self.said: list[Said] = []
        self._player = RandomPlayer(seed, values.by_name(but=t.AGENT))
        self.expert = Expert(self.others, dict(sizes)) if expert else None

    @property
    def viewers(self) -> Sequence[str | None]:
        return self.seats or [None]

    def legal_moves(self) -> list[LegalMove]:
        return [move for seat in self.viewers for move in self.referee.legal_moves(seat)]

    def submit(self, move: Move) -> Verdict:
        if self.seats and move.get("speaker") not in self.seats:
            raise DialogueError(f"you speak for {listed(self.seats)}, not for {excerpt(move.get('speaker'))}")
        locution = self.program.form.locutions.get(fold(move["locution"]))
        if locution and "id" not in move and any(each.name == "id" for each in locution.parameters):
            move = move | {"id": f"m{self._player.random.getrandbits(32):08x}"}
        return self._submit(move, by_person=True)

    def others_move(self, passed: bool = False) -> None:
        """One of them moves, if any can; and more do until the person has a move."""
        for n in range(_IN_A_ROW):
            if self.legal_moves() and (n or not (self.said or passed)):
                return
            heard = [each.move for each in self.said]
            views = (
                View(self.referee, each, heard)
                for each in self._player.random.sample(self.others, len(self.others))
            )
            choices = (self._player(view, decisions.options(view)[1:]) for view in views)
            best = self.expert.move(self.referee, heard) if self.expert else None
            if not (move := best or next(filter(None, choices), None)):
                return
            self._submit(move, by_person=False)

    def undo(self) -> bool:
        """Takes back the person's last move, and all that came after it."""
        if not (own := [n for n, each in enumerate(self.said) if each.by_person]):
            return False
        del self.said[own[-1] :]
        self.referee = self.program.referee(self.setting)
        for each in self.said:
            self.referee.submit(each.move)
        return True

    def _submit(self, move: Move, by_person: bool) -> Verdict:
        if not (verdict := self.referee.check(move)).ok:
            return verdict
        move, audience = move | spelt_out(self.referee, move), self.referee.audience(move)
        if (verdict := self.referee.submit(move)).ok:
            self.said.append(
                Said(move, by_person, by_person or audience is None or not audience.isdisjoint(self.seats))
            )
        return verdict
