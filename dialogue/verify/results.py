"""What the verifier reports. As JSON, these are the output of `dialogue verify --json`."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from dialogue.core.errors import DialogueError
from dialogue.core.names import counted, listed

LOOP = "and then, over and over:"


class Finding(Struct, kw_only=True):
    name: str
    verdict: Literal["proved", "holds", "violated", "unknown"]
    says: str = ""
    explanation: str = ""
    reason: str = ""  # why it is unknown
    way: str | None = None
    sizes: dict[str, int] = {}  # of the counterexample or witness; or else the largest that were searched
    bounds: dict[str, str] = {}
    trace: list[dict[str, Any]] | None = None
    loop_start: int | None = None
    endless: bool = False  # the loop can be repeated for ever, but does not return to the state that it left
    steps: list[str] | None = None  # with `--agents`: the moves, the silent steps, and where the loop begins
    shortest: bool = False
    setting: dict[str, Any] = {}  # the open parameters and facts, as the trace needs them
    state: list[str] = []  # what the trace leaves in the stores and variables that matter
    known: bool = False
    unsettled: bool = False  # the search for a violation besides the known one was cut short
    vacuous: bool = False
    witnessed: bool = False  # it holds by an example, and there is nothing to prove
    longest: int | None = None  # moves in the longest dialogue at `sizes`

    @property
    def fails(self) -> bool:
        return self.verdict == "violated" and not self.known


class Verification(Struct, kw_only=True):
    format: int = 1
    protocol: str
    states: int | None = None
    sizes: dict[str, int] = {}
    bounds: dict[str, str] = {}
    properties: list[Finding] = []
    notes: list[str] = []

    def __getitem__(self, name: str) -> Finding:
        for finding in self.properties:
            if finding.name == name:
                return finding
        raise DialogueError(
            f"{name} was not verified, only {listed((e.name for e in self.properties), 'and')}"
        )

    def exit_code(self, require_proved: bool = False) -> int:
        if any(each.fails for each in self.properties):
            return 1
        unproved = (each.verdict == "holds" and not each.witnessed for each in self.properties)
        unknown = any(each.verdict == "unknown" or each.unsettled for each in self.properties)
        return 3 if unknown or (require_proved and any(unproved)) else 0


def in_words(sizes: Mapping[str, int]) -> str:
    """Ids are left out: their number is a bound, and no size."""
    return listed((counted(n, name.lower()) for name, n in sizes.items() if name != "Move"), "and")
