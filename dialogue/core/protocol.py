"""A protocol as a relational transition system.

A move is legal exactly when it is well formed and every guard of its locution holds. Roles, turns,
flows, endings and obligations to answer at once are all among those guards, and their bookkeeping
is among the effects. The rest of this file is for telling people what happened.
"""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core.acts import Act
from dialogue.core.attitudes import MentalCondition
from dialogue.core.expressions import TRUE, Const, Expr, Local, Var
from dialogue.core.flow import Graph
from dialogue.core.mechanisms import Machine
from dialogue.core.properties import Claims
from dialogue.core.types import AGENT, BOOL, TIME, Enum, Maybe, Type

SPEAKER = Local("speaker", AGENT)
MOVE_TIME = Local("time", Maybe(TIME))
IDS = "used ids"  # the store of the moves' ids; no name in a spec can have a space
BUILT_IN_RULES = ("form", "participants", "ended", "flow", "role", "turn", "bounds", "id", "embedded")
DIALOGUE_TYPES = ("persuasion", "inquiry", "negotiation", "information-seeking", "deliberation", "eristic")
OPENED = Local("(opened)", Maybe(TIME))
"""In a deadline, the time of the move that opened the obligation."""
STUCK = Var("(stuck)", BOOL)
"""In an ending's `brief`: no move would be legal, even if the dialogue were not over."""

# A `Disclosure` may have these as its target, besides the spec's own names.
OUTCOME = "outcome"  # how and when the dialogue ends
ID = "id"  # the refusal of an id that is taken

Sentence: TypeAlias = tuple[str | Expr, ...]
"""Words, and expressions whose values are written between them."""
Viewers: TypeAlias = tuple[Expr, ...] | None
"""Who may see something: agents or collections of them. None is everyone."""


class Variable(Struct, frozen=True):
    """One value of the state. A parameter is fixed at the start, and a role holds the agent who plays it."""

    name: str
    type: Type
    start: Expr | None  # it may read earlier parameters; if it is None, the caller must give the value
    kind: Literal["var", "parameter", "role"] = "var"
    seen_by: Viewers = None


class Timing(Struct, frozen=True):
    """When an obligation must be met, for those of its rows that satisfy `condition`."""

    rule: str
    kind: Literal["at once", "by a deadline", "before the end"]
    condition: Expr
    due: Expr | None
    reason: Sentence
    text: str


class Store(Struct, frozen=True):
    """A relation. A fact is given at the start; an obligation's rows are what is owed."""

    name: str
    columns: tuple[Local, ...]
    kind: Literal["store", "fact", "obligation"] = "store"
    seen_by: Viewers = None
    debtor: Expr | None = None
    timings: tuple[Timing, ...] = ()
    met_by: tuple[str, ...] = ()  # the names of the locutions
    lapses: bool = False  # the debtor may also stay silent, so that only a deadline binds it

    @property
    def has_rows(self) -> Expr:
        row = tuple(Local(f"{column.name} (any)", column.type) for column in self.columns)
        return x.exists(row, x.Holds(self.name, row))

    @property
    def deadlines(self) -> tuple[Timing, ...]:
        return tuple(timing for timing in self.timings if timing.due is not None)


class Parameter(Struct, frozen=True):
    """A field of a move."""

    local: Local
    default: Expr | None = None  # if it comes to none, the parameter counts as missing
    default_text: str = ""
    implicit: bool = False  # not declared: it is `id`, `reply_to` or `time`, and a rule reads it
    within: str | None = None  # if the move lacks the parameter, it is looked for in this field's term
    path: tuple[int | str, ...] = ()  # its place in that term; with no path, it is looked for by name

    @property
    def name(self) -> str:
        return self.local.name

    @property
    def required(self) -> bool:
        return self.default is None and not isinstance(self.local.type, Maybe)


class Guard(Struct, frozen=True):
    """A condition that a move must meet. One that does not breaks `rule`, and is refused with `reason`."""

    rule: str
    condition: Expr
    reason: Sentence
    text: str  # the condition in the spec's words; empty for the guards that every locution has
    owed: tuple[str, Timing] | None = None  # an obligation to meet first; the refusal is in its words
    is_permission: bool = False  # it always holds, and only names the rule that allows the move at any time


class Change(Struct, frozen=True):
    """Adds or removes a row for each choice of the binders that satisfies the condition."""

    kind: Literal["add", "remove", "meet"]  # to meet is to remove, with the deadline judged
    store: str
    args: tuple[Expr, ...]
    binders: tuple[Local, ...] = ()
    condition: Expr = TRUE
    text: str = ""


class Assign(Struct, frozen=True):
    """Gives a variable a value, if the condition holds."""

    variable: str
    value: Expr
    condition: Expr = TRUE
    text: str = ""
    is_stated: bool = False  # the spec has it as a `set`; the compiler adds others, as for flows and turns
    condition_text: str = ""  # what follows the `if` at the end of that `set`


Effect: TypeAlias = Change | Assign
"""Effects all read the state before the move. Adding beats removing; the last assignment wins."""


class Turnstile(Struct, frozen=True):
    """The parameters that the papers write as `support |-sign claim`."""

    left: str
    sign: str | None
    right: str


class Locution(Struct, frozen=True):
    """A kind of move: what it says, when it is legal, and what it changes."""

    name: str
    parameters: tuple[Parameter, ...]
    guards: tuple[Guard, ...]
    effects: tuple[Effect, ...]
    seen_by: Viewers = None  # besides the speaker
    assumes: tuple[tuple[str, Const], ...] = ()  # other locutions' parameters, and what they mean here
    turnstile: Turnstile | None = None
    aside: Expr = x.FALSE  # when a legal move takes an edge from `any`, which is for emergencies
    silent: bool = False  # a step of an agent's machine, where the verifier takes agents and referee together
    acts: tuple[Act, ...] = ()

    @property
    def locals(self) -> tuple[Local, ...]:
        return SPEAKER, *(parameter.local for parameter in self.parameters)


class Ending(Struct, frozen=True):
    """Where a dialogue may stop, once nothing is owed. After a final one, no move is legal."""

    outcome: str | None
    condition: Expr
    final: bool
    details: tuple[tuple[str, Expr], ...] = ()
    text: str = ""
    # The condition with STUCK left in it. It is quicker for a caller that has listed the legal moves anyway.
    brief: Expr | None = None


class Requirement(Struct, frozen=True):
    """What the parameters and facts must be like."""

    condition: Expr
    reason: Sentence
    # If given, the condition must hold with the local standing for each part of this term in turn.
    parts: tuple[Local, Expr] | None = None


class Disclosure(Struct, frozen=True):
    """The spec lets others learn of a private locution, store or variable."""

    secret: str
    target: str  # through this locution, store or variable; or, with `to_role`, to the holder of this role
    to_role: bool = False


class Host(Struct, frozen=True):
    """A predicate that the program around the referee answers."""

    name: str
    columns: tuple[Local, ...]


class Rules(Struct, frozen=True):
    """A whole protocol."""

    name: str
    about: str
    fingerprint: str
    stores: dict[str, Store]
    variables: dict[str, Variable]
    hosts: dict[str, Host]
    locutions: dict[str, Locution]
    endings: tuple[Ending, ...]  # the final ones first; the first that holds is the outcome
    wording: dict[str, str]  # a rule's own text, by its name
    definitions: tuple[str, ...] = ()  # as written, for reading only
    claims: Claims = Claims()
    machine: Machine | None = None
    attitudes: dict[str, tuple[MentalCondition, ...]] = {}  # by locution
    flow: Graph | None = None
    requirements: tuple[Requirement, ...] = ()
    type: str | None = None  # one of DIALOGUE_TYPES, which are Walton and Krabbe's
    takes_over: frozenset[str] = frozenset()  # the fingerprints of earlier versions whose snapshots it opens
    disclosures: frozenset[Disclosure] = frozenset()
    embedded_roles: tuple[str, ...] = ()  # the roles of embedded protocols, which are plain variables here

    @property
    def obligations(self) -> list[Store]:
        return [store for store in self.stores.values() if store.kind == "obligation"]

    @property
    def debts(self) -> list[Store]:
        """The obligations that must be met before the dialogue may stop."""
        return [store for store in self.obligations if not store.lapses]

    @property
    def private(self) -> set[str]:
        """The names of the stores and variables that not everyone sees."""
        state: list[Store | Variable] = [*self.stores.values(), *self.variables.values()]
        return {each.name for each in state if each.seen_by is not None}

    @property
    def roles(self) -> list[str]:
        return [each.name for each in self.variables.values() if each.kind == "role"]

    @property
    def has_secrets(self) -> bool:
        return bool(self.private) or any(each.seen_by is not None for each in self.locutions.values())

    @property
    def silent(self) -> frozenset[str]:
        return frozenset(name for name, each in self.locutions.items() if each.silent)

    @property
    def may_stop(self) -> Expr:
        owing = (x.negate(each.has_rows) for each in self.debts)
        return x.all_of(*owing, x.any_of(*(each.condition for each in self.endings)))

    @property
    def over(self) -> Expr:
        return x.all_of(self.may_stop, x.any_of(*(each.condition for each in self.endings if each.final)))

    @property
    def outcome(self) -> Expr:
        """The outcome's name if the dialogue stops here, or none."""
        names = Maybe(Enum("Outcome", tuple(dict.fromkeys(e.outcome for e in self.endings if e.outcome))))
        found: Expr = x.NONE
        for ending in reversed(self.endings):
            name = Const(ending.outcome, names.item) if ending.outcome else x.NONE
            found = x.choose(ending.condition, name, found, names)
        return x.If(self.may_stop, found, x.NONE, names)

    def rule_names(self) -> list[str]:
        guards = (guard.rule for locution in self.locutions.values() for guard in locution.guards)
        timings = (timing.rule for store in self.obligations for timing in store.timings)
        return list(dict.fromkeys([*guards, *timings]))

    def effects(self) -> Iterator[Effect]:
        for locution in self.locutions.values():
            yield from locution.effects


def target(effect: Effect) -> str:
    """The name of the store or variable that it changes."""
    return effect.variable if isinstance(effect, Assign) else effect.store


def operands(effect: Effect) -> tuple[Expr, ...]:
    return (effect.value,) if isinstance(effect, Assign) else effect.args
