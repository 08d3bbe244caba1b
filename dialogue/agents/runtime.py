"""Runs agents against a referee. Each in turn takes a step: a decision, or the rules that follow one."""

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
from dialogue.agents.bdi import BDI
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
    agent: str
    mechanism: str | None
    message: str
    error: BaseException

    def __str__(self) -> str:
        return printable(f"{self.agent}{f' in {self.mechanism}' * bool(self.mechanism)}: {self.message}")


class Step(Struct):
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
        return printable(self.text + f"   [{rules}]" * bool(rules))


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
        self.minds, self._avowed = minds, {agent: list[str]() for agent in players}
        self.max_moves, self.timeout = max_moves, timeout
        self.players = {agent: self._checked(agent, player) for agent, player in players.items()}
        self.run = Run(referee)
        self.wanted = max_moves  # after so many, it ends as soon as the dialogue may stop
        self._heard: dict[str, list[Move]] = {agent: [] for agent in players}
        self._at: dict[str, tuple[Place, Move]] = {agent: (machine.start, {}) for agent in players if machine}
        self._about: dict[str, Move] = {}  # the values of the mechanism that last decided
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
            mechanism, answer = place.mechanism if place else None, None
            view = partial(View, self.referee, agent, self._heard[agent], self.machine, mechanism)
            if decide := player.get(mechanism or "") if isinstance(player, Mapping) else player:
                # The options grow with the dialogue, and a Speaker does not look at them.
                options = [] if type(decide).__call__ is Speaker.__call__ else decisions.options(view(values))
                answer = yield partial(decide, view(deepcopy(values)), options)
            self._record(self._decided(view(values), answer))
        for agent, player in self.players.items():
            last = View(self.referee, agent, self._heard[agent])
            if isinstance(player, Speaker) and isinstance(
                answer := _answer(partial(player.finish, last)), _Raised
            ):
                self.run.faults.append(answer.fault(last))
        yield None

    def _is_done(self) -> bool:
        status = self.referee.status
        if status == Status.OVER:
            self.run.ended = "over"
        elif min(self._passes.values()) >= (_PATIENCE if status == Status.UNFINISHED else 1):
            self.run.ended = "silence"
        enough = self.max_moves if status == Status.UNFINISHED else self.wanted
        tired = self._quiet >= _ROUNDS * len(self.players)
        return self.run.ended != "limit" or len(self.run.moves) >= enough or tired

    def _decided(self, view: View, answer: Any) -> Step:
        agent, fault = view.agent, answer.fault(view) if isinstance(answer, _Raised) else None
        output, values = listening = decisions.understood(None, view)
        try:
            output, values = listening if fault else deepcopy(decisions.understood(answer, view))
        except Exception as error:
            fault = Fault(agent, view.mechanism, str(error), error)
        if output == listening[0]:  # to come round to the same decision, and listen again, is to pass
            self._passes[agent] += view.mechanism in self._listened[agent]
            self._listened[agent].add(view.mechanism)
        else:
            self._passes[agent], self._listened[agent] = 0, set()
        if view.mechanism:
            self._at[agent] = Place(view.mechanism, output), deepcopy(values)
            self._about[agent] = view.arguments
        elif output.kind == "utter":
            return self._utter(agent, values, None)
        text = str(fault) if fault else f"{agent}: {self._described(agent, output, values)}"
        return Step(agent, text, self._place(agent), values, fault=fault)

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
                self._enter(agent, fallback, self._about[agent])
            return Step(agent, f"{agent}: its {move['locution']} is no longer legal", self._place(agent))
        for hearer in (each for each in self.players if audience is None or each in audience):
            self._heard[hearer].append(heard)
        for each in self.players:
            self._passes[each], self._listened[each] = 0, set()
        self.run.moves.append(said := {"speaker": agent, "locution": heard["locution"], **move})
        fired = self._move_agents(agent, place, self._about[agent] | heard) if place else []
        text = write_move(said, referee.program.rules.locutions[heard["locution"]])
        text += f", which is late and breaks {verdict.rule}" * verdict.late
        text += f", which is insincere: {insincere}" * bool(insincere)
        return Step(agent, text, self._place(agent), deepcopy(heard), said, fired, verdict, None, insincere)

    def _insincerity(self, speaker: str, move: Move) -> str:
        if not self.minds:
            return ""
        for agent, player in self.players.items():
            if isinstance(player, BDI):  # what it holds now takes the place of what it held
                held = player.attitudes(agent)
                self.minds.revise(agent, held, self._avowed[agent])
                self._avowed[agent] = held
        sincerity = self.minds.hear(self.referee, move)
        return sincerity.reason(speaker) if sincerity.insincere else ""

    def _move_agents(self, agent: str, place: Place, values: Move) -> list[tuple[str, str]]:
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
        self.run.faults += [step.fault] if step.fault else []
        self.run.insincere += [step] if step.insincere else []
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
