"""Runs agents against a referee.

The agents take one step each in turn. Without mechanisms, a step asks the agent's player for a move and puts
that to the referee. With them, each agent is at a place in the spec's machine, and a step is one of two
things: its player chooses an output of the mechanism, or the transition rules for that output fire.
"""

import asyncio
import inspect
from collections.abc import Callable, Generator, Mapping
from contextlib import ExitStack
from copy import deepcopy
from functools import cache, partial
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from msgspec import Struct

from dialogue.agents import decisions
from dialogue.agents.players import Speaker
from dialogue.agents.view import Move, View, spelt_out
from dialogue.core.errors import DialogueError
from dialogue.core.mechanisms import OTHERS, Machine, Output, Place
from dialogue.core.notation import printable, write_move, write_value
from dialogue.referee.referee import Referee
from dialogue.referee.state.arguments import by_name
from dialogue.referee.verdict import Status, Verdict

if TYPE_CHECKING:
    from dialogue.minds import Minds

Decision: TypeAlias = Callable[[View, list[Move]], Any]
Player: TypeAlias = Decision | Mapping[str, Decision]
"""One function for all decisions, or one for each mechanism. A mechanism without one only listens."""
_ROUNDS = 1_000  # with no utterance, before a run is given up
_PATIENCE = 10  # passes by everyone, before a dialogue that may not stop is given up


class Fault(Struct):
    """A player raised an error, or gave an answer that is not one of its options."""

    agent: str
    mechanism: str | None
    message: str
    error: BaseException

    def __str__(self) -> str:
        where = f" in {self.mechanism}" if self.mechanism else ""
        return printable(f"{self.agent}{where}: {self.message}")


class Step(Struct):
    """What one agent did when its turn came."""

    agent: str
    text: str
    place: Place | None = None  # where it leaves the agent, if there are mechanisms
    values: Move = {}
    move: Move | None = None  # if it is an utterance
    fired: list[tuple[str, str]] = []  # each transition rule, with the agent that it moved
    verdict: Verdict | None = None  # of an utterance, which may be late
    fault: Fault | None = None
    insincere: str = ""  # why, where the minds are known

    def __str__(self) -> str:
        rules = ", ".join(
            rule if who == self.agent and not self.move else f"{rule} {who}" for rule, who in self.fired
        )
        return printable(f"{self.text}   [{rules}]" if rules else self.text)


class Run(Struct):
    referee: Referee
    moves: list[Move] = []
    steps: list[Step] = []
    faults: list[Fault] = []
    insincere: list[Step] = []
    ended: Literal["over", "silence", "limit"] = "limit"


class Runtime:
    def __init__(
        self,
        referee: Referee,
        players: Mapping[str, Player],
        machine: Machine | None,
        max_moves: int,
        timeout: float,
        log: Callable[[Step], object] | None,
        minds: "Minds | None" = None,
    ) -> None:
        if not isinstance(max_moves, int) or not isinstance(timeout, int | float):
            raise DialogueError("every run is bounded: max_moves and timeout are numbers")
        self.referee, self.machine, self.log = referee, machine, log
        self.minds = minds
        self._attitudes: dict[str, list[str]] = {}  # what each player last said its mind is
        self.max_moves, self.timeout = max_moves, timeout
        self.players = {agent: self._checked(agent, player) for agent, player in players.items()}
        self.run = Run(referee)
        self.wanted = max_moves  # after so many moves, the run ends as soon as the dialogue may stop
        self._heard: dict[str, list[Move]] = {agent: [] for agent in players}
        # Each agent's place in the machine, with the values of that place's slots.
        self._at: dict[str, tuple[Place, Move]] = {agent: (machine.start, {}) for agent in players if machine}
        self._arguments: dict[str, Move] = {}  # those of the mechanism in which each agent last decided
        # An agent passes when it comes back to a mechanism in which it only listened, and listens again.
        self._passes = dict.fromkeys(players, 0)
        self._listened: dict[str, set[str | None]] = {agent: set() for agent in players}
        self._quiet = 0  # steps since the last utterance

    def play(self) -> Run:
        with ExitStack() as stack:
            runner = cache(lambda: stack.enter_context(_event_loop()))  # only if some decision is async
            steps, answer = self._steps(), None
            while ask := steps.send(answer):
                if inspect.isawaitable(answer := _answer(ask)):
                    answer = runner().run(self._awaited(answer))
        return self.run

    async def play_async(self) -> Run:
        steps, answer = self._steps(), None
        while ask := steps.send(answer):
            if inspect.isawaitable(answer := _answer(ask)):
                answer = await self._awaited(answer)
        return self.run

    async def _awaited(self, answer: Any) -> Any:
        try:
            async with asyncio.timeout(self.timeout) as limit:
                return await answer
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return _Raised(error)
        except Exception as error:
            return _Raised(TimeoutError(f"it took over {self.timeout:g} s") if limit.expired() else error)

    def _steps(self) -> Generator[Callable[[], Any] | None, Any, None]:
        """Yields each decision to be made and is sent its answer, so that sync and async share this loop."""
        for agent, player in cycle(self.players.items()):
            if self._is_done():
                break
            place, values = self._at.get(agent, (None, {}))
            if place and place.output:
                self._record(self._fire(agent, place, values))
                continue
            mechanism = place.mechanism if place else None
            view = partial(View, self.referee, agent, self._heard[agent], self.machine, mechanism)
            decide = player.get(mechanism or "") if isinstance(player, Mapping) else player
            answer = None
            if decide:
                # The options grow with the dialogue, and a Speaker does not look at them.
                options = [] if type(decide).__call__ is Speaker.__call__ else decisions.options(view(values))
                answer = yield partial(decide, view(deepcopy(values)), options)
            self._record(self._decided(view(values), answer))
        self._finish()
        yield None

    def _finish(self) -> None:
        for agent, player in self.players.items():
            if isinstance(player, Speaker):
                view = View(self.referee, agent, self._heard[agent])
                answer = _answer(partial(player.finish, view))
                if isinstance(answer, _Raised):
                    self.run.faults.append(answer.fault(view))

    def _is_done(self) -> bool:
        status = self.referee.status
        if status == Status.OVER:
            self.run.ended = "over"
        elif min(self._passes.values()) >= (_PATIENCE if status == Status.UNFINISHED else 1):
            self.run.ended = "silence"
        enough = self.max_moves if status == Status.UNFINISHED else self.wanted
        is_stalled = self._quiet >= _ROUNDS * len(self.players)
        return self.run.ended != "limit" or len(self.run.moves) >= enough or is_stalled

    def _decided(self, view: View, answer: Any) -> Step:
        """Takes a player's answer. One that is at fault counts as listening."""
        agent = view.agent
        listening, values = decisions.understood(None, view)
        output = listening
        fault = answer.fault(view) if isinstance(answer, _Raised) else None
        if not fault:
            try:
                output, values = deepcopy(decisions.understood(answer, view))
            except Exception as error:
                fault = Fault(agent, view.mechanism, str(error), error)
        if output == listening:
            if view.mechanism in self._listened[agent]:
                self._passes[agent] += 1
            self._listened[agent].add(view.mechanism)
        else:
            self._forget_passes(agent)
        if view.mechanism:
            self._at[agent] = Place(view.mechanism, output), deepcopy(values)
            self._arguments[agent] = view.arguments
        elif output.kind == "utter":
            return self._utter(agent, values, None)
        text = str(fault) if fault else f"{agent}: {self._described(agent, output, values)}"
        return Step(agent, text, self._place(agent), values, fault=fault)

    def _forget_passes(self, agent: str) -> None:
        self._passes[agent] = 0
        self._listened[agent] = set()

    def _fire(self, agent: str, place: Place, values: Move) -> Step:
        assert self.machine and place.output
        if place.output.kind == "utter":
            return self._utter(agent, values, place)
        fired = self._move_agents(agent, place, values)
        target, values = self._at[agent]
        return Step(
            agent, f"{agent}: {self._described(agent, target.output, values)}", target, values, fired=fired
        )

    def _utter(self, agent: str, move: Move, place: Place | None) -> Step:
        referee = self.referee
        if verdict := referee.check(move):
            heard, audience = spelt_out(referee, move), referee.audience(move)
            insincere = self._insincerity(agent, move)
            verdict = referee.submit(move)  # a host may change its mind
        if not verdict:
            if self.machine and place:
                fallback = Place(place.mechanism, self.machine.mechanisms[place.mechanism].fallback)
                self._enter(agent, fallback, self._arguments[agent])
            return Step(agent, f"{agent}: its {move['locution']} is no longer legal", self._place(agent))
        for hearer in (each for each in self.players if audience is None or each in audience):
            self._heard[hearer].append(heard)
        for each in self.players:
            self._forget_passes(each)
        said = {"speaker": agent, "locution": heard["locution"], **move}
        self.run.moves.append(said)
        fired = self._move_agents(agent, place, self._arguments[agent] | heard) if place else []
        text = write_move(said, referee.program.rules.locutions[heard["locution"]])
        if verdict.late:
            text += f", which is late and breaks {verdict.rule}"
        if insincere:
            text += f", which is insincere: {insincere}"
        return Step(agent, text, self._place(agent), deepcopy(heard), said, fired, verdict, None, insincere)

    def _insincerity(self, speaker: str, move: Move) -> str:
        if not self.minds:
            return ""
        for agent, player in self.players.items():
            if isinstance(player, Speaker) and (held := player.attitudes(agent)) is not None:
                self.minds.revise(agent, add=held, drop=self._attitudes.get(agent, ()))
                self._attitudes[agent] = held
        sincerity = self.minds.hear(self.referee, move)
        return sincerity.reason(speaker) if sincerity.insincere else ""

    def _move_agents(self, agent: str, place: Place, values: Move) -> list[tuple[str, str]]:
        """Fires the rules from the agent's place. Returns each rule's name, with the agent that it moved."""
        assert self.machine
        moved: dict[str, str] = {}
        for rule in self.machine.rules_from(place):
            known = {"speaker": [agent], OTHERS: list(self.players)}
            named = known.get(rule.who, [values.get(rule.who, "")])
            for each in (each for each in named if each in self.players and each not in moved):
                moved[each] = rule.name
                self._enter(each, rule.target, values)
        return [(rule, each) for each, rule in moved.items()]

    def _place(self, agent: str) -> Place | None:
        return self._at[agent][0] if self.machine else None

    def _enter(self, agent: str, place: Place, values: Move) -> None:
        assert self.machine
        self._at[agent] = place, {each.name: values.get(each.name) for each in self.machine.slots[place]}

    def _described(self, agent: str, output: Output | None, values: Move) -> str:
        shown = [
            write_value(v)
            for name, v in values.items()
            if name not in ("speaker", "locution", "do", "output")
        ]
        where = self._place(agent) or output
        return f"{where} ({', '.join(shown)})" if shown else str(where)

    def _record(self, step: Step) -> None:
        self.run.steps.append(step)
        self._quiet = 0 if step.move else self._quiet + 1
        if step.fault:
            self.run.faults.append(step.fault)
        if step.insincere:
            self.run.insincere.append(step)
        if self.log:
            self.log(step)

    def _checked(self, agent: str, player: Player) -> Player:
        if isinstance(player, Mapping):
            if not self.machine:
                raise DialogueError(f"{agent} has decisions by mechanism, but no mechanisms are in play")
            player = by_name("mechanism", player, self.machine.mechanisms)
        if not all(map(callable, player.values() if isinstance(player, Mapping) else [player])):
            raise DialogueError(f"{agent} must be played by a function of the view and the options")
        return player


class _Raised(Struct):
    """Stands for the answer of a player that raised an error."""

    error: BaseException

    def fault(self, view: View) -> Fault:
        message = f"its decision raised {type(self.error).__name__}: {self.error}".rstrip(": ")
        return Fault(view.agent, view.mechanism, message, self.error)


def _answer(ask: Callable[[], Any]) -> Any:
    try:
        return ask()
    except Exception as error:
        return _Raised(error)


def _event_loop() -> asyncio.Runner:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.Runner()
    raise DialogueError("an event loop is running already, so use `await protocol.play_async(...)`")
