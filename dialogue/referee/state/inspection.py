"""The interface for inspection: how the rest of the engine reads a referee.

Users call the methods of `Referee`, which take a viewer and return copies as JSON data. What is here is
quicker and less guarded. It takes the spec's exact names, gives values as the core holds them, and hides
nothing, so whatever is shown to an agent must go through `views.py` first.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias

from dialogue.core.expressions import Expr, Var
from dialogue.core.protocol import OPENED, Ending, Rules, Store, Timing
from dialogue.core.search import Branch
from dialogue.core.types import Row, Value
from dialogue.core.values import plain
from dialogue.referee.state.layout import Layout, Opener
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Status, Verdict

Values: TypeAlias = Mapping[str, Value]
"""The value of each local, by name."""
RowFilter: TypeAlias = Callable[[Any], Iterable[Any]]
"""Says which of a store's rows a search is to go through. `iter` takes them all."""
Search: TypeAlias = Callable[["RefereeState", Values, RowFilter], Iterator[Row]]


class Evaluator(Protocol):
    """What reading a state needs of a `Program`."""

    rules: Rules
    layout: Layout
    debts: list[Store]
    private: set[str]

    def evaluate(self, expr: Expr, state: "RefereeState", values: Values) -> Value: ...

    def search(self, branches: Sequence[Branch], known: Iterable[str], items: Sequence[Expr]) -> Search: ...

    def list_moves(
        self, state: "RefereeState", speaker: str | None, hidden: frozenset[str], some: RowFilter = iter
    ) -> Iterator[LegalMove]: ...


class SettingView(Protocol):
    """What reading a state needs of a `Setting`."""

    participants: tuple[str, ...] | None
    piecemeal: bool


class RefereeState:
    """The base class of every referee. A generated subclass adds a slot for each variable and store."""

    __slots__ = ("__weakref__", "members", "move_count", "setting")
    program: ClassVar[Evaluator]
    setting: SettingView
    members: frozenset[str]  # These are the participants. If there are none, anyone may speak.
    move_count: int  # Accepted moves are counted only where the messages about obligations need it.

    def submit(self, move: Mapping[str, Any], number: int = 0) -> Verdict:
        """Judges the move, and applies it if it is legal. `number` is what later messages call it."""
        raise NotImplementedError

    def check(self, move: Mapping[str, Any], number: int = 0) -> Verdict:
        """The verdict that `submit` would give. Nothing changes."""
        raise NotImplementedError

    @property
    def status(self) -> Status:
        ending = self.ending()
        if ending is None:
            return Status.UNFINISHED
        return Status.OVER if ending.final else Status.COMPLETE

    def ending(self) -> Ending | None:
        """The first of the spec's endings that holds now. None does while something is owed."""
        program = self.program
        for store in program.debts:
            if self.rows(store.name):
                return None
        for ending in program.rules.endings:
            if program.evaluate(ending.condition, self, {}):
                return ending
        return None

    def value(self, variable: str) -> Value:
        """The value of a variable, a parameter or a role. It is not a copy, so do not change it."""
        declared = self.program.rules.variables[variable]
        return self.program.evaluate(Var(variable, declared.type), self, {})

    def rows(self, store: str) -> dict[Row, Any]:
        """A store's rows, oldest first. It is not a copy, so do not change it.

        A row of an obligation maps to the fields of its `Opener`, and any other row to None.
        """
        return self.program.layout.rows(self, store)

    def plain_value(self, expr: Expr, values: Values | None = None) -> Any:
        """The expression's value in this state, as JSON data."""
        return plain(self.program.evaluate(expr, self, values or {}), expr.type)

    def opener(self, store: Store, row: Row) -> Opener:
        """The move that opened an obligation."""
        return Opener(*self.rows(store.name)[row])

    def timings(self, store: Store, row: Row) -> list[tuple[Timing, int | None]]:
        """The timings that apply to an open obligation, each with its deadline, if that is known."""
        evaluate = self.program.evaluate
        values = columns(store, row) | {OPENED.name: self.opener(store, row).time}
        return [
            (timing, evaluate(timing.due, self, values) if timing.due else None)
            for timing in store.timings
            if evaluate(timing.condition, self, values)
        ]


def columns(store: Store, row: Row) -> dict[str, Value]:
    """A row's values by the names of their columns."""
    return {column.name: value for column, value in zip(store.columns, row, strict=True)}


def earliest_deadline(timings: Iterable[tuple[Timing, int | None]]) -> int | None:
    return min((due for _, due in timings if due is not None), default=None)
