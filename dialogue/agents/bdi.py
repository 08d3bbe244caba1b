"""A belief-desire-intention agent. Its percepts are the moves that it hears, and its actions are moves."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from msgspec import Struct

from dialogue.agents.players import Speaker, is_worth_trying
from dialogue.agents.view import Move, View
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.terms import as_term, atom, write_term

Beliefs: TypeAlias = frozenset[Hashable]
Action: TypeAlias = Mapping[str, Any] | Callable[[Beliefs], Mapping[str, Any]]
STRATEGIES = ("blind", "single-minded", "open-minded")


class Plan(Struct):
    """A way to a goal, which is a belief to be brought about. It applies when `when` accepts the beliefs."""

    goal: Hashable
    body: Sequence[Action]
    when: Callable[[Beliefs], bool] | None = None


class BDI(Speaker):
    """`revise` gives the beliefs after a percept, and `options` the goals that they suggest, the best first.

    A goal is believed impossible when no plan for it applies. `conflicts` are pairs that exclude each other.
    """

    def __init__(
        self,
        plans: Iterable[Plan],
        revise: Callable[[Beliefs, Move], Iterable[Hashable]],
        options: Callable[[Beliefs], Iterable[Hashable]],
        beliefs: Iterable[Hashable] = (),
        conflicts: Iterable[tuple[Hashable, Hashable]] = (),
        strategy: str = "single-minded",
    ) -> None:
        if strategy not in STRATEGIES:
            raise DialogueError(f"the strategies are {listed(STRATEGIES, 'and')}, not {excerpt(strategy)}")
        self.library, self.revise, self.options, self.strategy = list(plans), revise, options, strategy
        self.conflicts = {frozenset(pair) for pair in conflicts}
        self.beliefs: Beliefs = frozenset(beliefs)
        self.desires: list[Hashable] = []
        self.intention: Hashable | None = None
        self.history: list[tuple[str, Hashable]] = []  # each intention adopted, and why each was let go
        self._plan: Plan | None = None
        self._done = 0  # actions of the plan
        self._perceived = self._counted = 0  # moves heard

    def wish(self, view: View) -> Mapping[str, Any] | None:
        self._done += sum(move["speaker"] == view.agent for move in view.heard[self._counted :])
        self._counted = len(view.heard)
        if self._plan and self._done >= len(self._plan.body):
            self._plan = None
        if not (self.strategy == "blind" and self._plan):
            self._cycle(view)
        if not self._plan:
            return None
        action = self._plan.body[self._done]
        move = action(self.beliefs) if callable(action) else action
        return move if is_worth_trying(view, move) else None

    def attitudes(self, agent: str) -> list[str]:
        """Its mind as formulas. Only those of its beliefs and goals that are text take part."""
        held = {"Bel": sorted(self.beliefs, key=str), "Goal": self.desires, "Int": [self.intention]}
        texts = ((kind, each) for kind, found in held.items() for each in found if isinstance(each, str))
        return [write_term((kind, atom(agent), as_term(each))) for kind, each in texts]

    def finish(self, view: View) -> None:
        self._look(view)

    def _look(self, view: View) -> None:
        for percept in view.heard[self._perceived :]:
            self.beliefs = frozenset(self.revise(self.beliefs, percept))
            self._perceived += 1
        self._desire()
        if self.intention is not None and (reason := self._reason_to_drop()):
            self.history.append((reason, self.intention))
            self.intention = self._plan = None

    def _cycle(self, view: View) -> None:
        self._look(view)
        if self.intention is None:
            self.intention = next(iter(self.desires), None)
            if self.desires:
                self.history.append(("adopted", self.intention))
        plans = self._plans(self.intention)
        if self._plan not in plans[: 1 if self.strategy == "open-minded" else None]:
            self._plan, self._done = next(iter(plans), None), 0

    def _desire(self) -> None:
        """The options that are open, each unless a better one excludes it."""
        self.desires = []
        for goal in self.options(self.beliefs):
            consistent = all(frozenset([goal, other]) not in self.conflicts for other in self.desires)
            if consistent and goal not in self.beliefs and self._plans(goal):
                self.desires.append(goal)

    def _reason_to_drop(self) -> str | None:
        if self.intention in self.beliefs:
            return "achieved"
        if self.strategy != "blind" and not self._plans(self.intention):
            return "impossible"
        return "undesired" if self.strategy == "open-minded" and self.intention not in self.desires else None

    def _plans(self, goal: Hashable) -> list[Plan]:
        own = (each for each in self.library if each.goal == goal and each.body)
        return [each for each in own if each.when is None or each.when(self.beliefs)]
