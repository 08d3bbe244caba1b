"""A protocol compiled once: its referee's class, and code for the questions that are asked less often."""

from collections.abc import Callable, Iterator
from functools import cached_property

from dialogue.core.protocol import Rules
from dialogue.referee.generation import judge
from dialogue.referee.generation.compiled import CompiledRules
from dialogue.referee.referee import Referee
from dialogue.referee.state.inspection import RefereeState, RowFilter
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.state.listing import Listing
from dialogue.referee.verdict import Verdict


class Program(CompiledRules):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self._listing = Listing(self)
        layout = self.layout
        facts = [name for name, store in rules.stores.items() if store.kind == "fact"]
        # A setting works out the first values of these slots once, for all its referees.
        self.shared = [layout.slot[name] for name in rules.variables]
        self.shared += [slot for name in facts for slot in layout.slots_of(name)]
        own = [slot for name in rules.stores if name not in facts for slot in layout.slots_of(name)]
        submit = judge.generate(self, apply=True)
        submit.__doc__ = Referee.submit.__doc__
        members = {
            "__slots__": (*self.shared, *own),
            "__init__": self.constructor(self.shared, own),
            "program": self,
            "submit": submit,
        }
        self.referee: type[Referee] = type("Referee", (Referee,), members)

    @cached_property
    def check(self) -> Callable[..., Verdict]:
        return judge.generate(self, apply=False)

    @cached_property
    def glance(self) -> Callable[..., Verdict]:
        """As `check`, for those who will not read a refusal, whose words take a hundred times as long."""
        return judge.generate(self, apply=False, worded=False)

    def blank(self) -> Referee:
        """A referee with no slot filled, for callers that put a state into it themselves."""
        return object.__new__(self.referee)

    def list_moves(
        self, state: RefereeState, speaker: str | None, hidden: frozenset[str], some: RowFilter = iter
    ) -> Iterator[LegalMove]:
        return self._listing.moves(state, speaker, hidden, some)
