"""The syntax tree: a class for each rule of `grammar.lark`, named after it, with its parts in order.

Every node knows its place in the source. An optional part that is left out is None, or an empty tuple
if it is a list. `Expression`, `Clause` and `Declaration` are closed unions, so that mypy finds each
`match` that a new member is missing from.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from dialogue.language.diagnostics import Place, Source

_QUOTED = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|#.*")
_SENTENCE = re.compile(r'\s+else\s*"(?:[^"\\\n]|\\.)*"\s*\Z')
_WORD = re.compile(rf"(?:{_QUOTED}|\S)+")


class Node(Struct, frozen=True):
    place: Place

    @property
    def text(self) -> str:
        """As it is written."""
        return self.place.source.text[self.place.start : self.place.end]

    @property
    def words(self) -> str:
        """The text on one line, without comments or the sentence after `else`."""
        code = _SENTENCE.sub("", uncommented(self.text))
        return " ".join(_WORD.findall(code))


# Tokens. All that they have is their text.


class Name(Node, frozen=True):
    pass


class Keyword(Node, frozen=True):
    """One that an error may point at. Any other is a plain string, or is left out of the tree."""


class String(Node, frozen=True):
    """Text in double quotes."""


class Term(Node, frozen=True):
    """A term in backquotes."""


class Number(Node, frozen=True):
    """An integer, with any sign."""


class Duration(Node, frozen=True):
    pass


class Sign(Node, frozen=True):
    """`+` or `-`, as the value of an enum."""


class Range(Node, frozen=True):
    """`LOW..HIGH`, where either bound may be left out."""


class Fingerprint(Node, frozen=True):
    pass


class Comment(Node, frozen=True):
    """From `#` to the end of the line."""


# Types and parameters.


class NamedType(Node, frozen=True):
    """`NAME[ITEM]?`"""

    name: Name
    item: "Type | None"
    optional: bool


class RangeType(Node, frozen=True):
    range: Range
    optional: bool


Type: TypeAlias = NamedType | RangeType


class Parameter(Node, frozen=True):
    name: Name
    type: Type
    default: "Expression | None"


class Parameters(Node, frozen=True):
    items: tuple[Parameter, ...]


# Expressions.


class Binder(Node, frozen=True):
    """`NAME in DOMAIN`"""

    name: Name
    domain: Name | Range | None


class Binders(Node, frozen=True):
    items: tuple[Binder, ...]


class Each(Node, frozen=True):
    """`for BINDERS: TEST`"""

    binders: Binders
    test: "Expression"


class Condition(Node, frozen=True):
    """`if TEST`, at the end of a line."""

    test: "Expression"


class Arguments(Node, frozen=True):
    items: tuple["Expression", ...]


class NamedArgument(Node, frozen=True):
    """`NAME = VALUE`. The grammar allows it among any arguments, and only some constructs accept it."""

    name: Name
    value: "Expression"


class Call(Node, frozen=True):
    name: Name
    arguments: Arguments


class Group(Node, frozen=True):
    """An expression in parentheses."""

    inner: "Expression"


class Not(Node, frozen=True):
    operand: "Expression"


class And(Node, frozen=True):
    left: "Expression"
    right: "Expression"


class Or(Node, frozen=True):
    left: "Expression"
    right: "Expression"


class Implies(Node, frozen=True):
    premise: "Expression"
    conclusion: "Expression"


class Comparison(Node, frozen=True):
    left: "Expression"
    operator: Literal["==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"]
    right: "Expression"


class Matches(Node, frozen=True):
    subject: "Expression"
    pattern: "Expression"


class Arithmetic(Node, frozen=True):
    left: "Expression"
    operator: Literal["+", "-", "*"]
    right: "Expression"


class Otherwise(Node, frozen=True):
    value: "Expression"
    fallback: "Expression"


class If(Node, frozen=True):
    test: "Expression"
    then: "Expression"
    otherwise: "Expression"


class Quantifier(Node, frozen=True):
    word: Literal["exists", "forall"]
    binders: Binders
    body: "Expression"


class RowCount(Node, frozen=True):
    """`at most LIMIT STORE(ARGUMENTS)`"""

    bound: Literal["at most", "at least"]
    limit: Number | Name
    store: Name
    arguments: Arguments


class SetLiteral(Node, frozen=True):
    items: tuple["Expression", ...]


class SeqLiteral(Node, frozen=True):
    items: tuple["Expression", ...]


class Comprehension(Node, frozen=True):
    """`{ITEM for BINDERS: TEST}`"""

    item: "Expression"
    each: Each


class Temporal(Node, frozen=True):
    word: Literal["always", "sometimes", "eventually"]
    body: "Expression"


class LeadsTo(Node, frozen=True):
    premise: "Expression"
    goal: "Expression"


Expression: TypeAlias = (
    Name | Sign | Number | Duration | String | Term | Call | NamedArgument | Group
    | Not | And | Or | Implies | Quantifier | Comparison | Matches | RowCount
    | Arithmetic | Otherwise | If | SetLiteral | SeqLiteral | Comprehension | Temporal | LeadsTo
)  # fmt: skip


# Clauses: the indented lines below a locution, an obligation, an extension or a flow.


class Guard(Node, frozen=True):
    """`RULE: TEST else "REASON"`"""

    rule: Name
    test: Expression
    reason: String | None


class Permission(Node, frozen=True):
    """`RULE: at any time`"""

    rule: Name


class Change(Node, frozen=True):
    """`add`, `remove`, `oblige` or `release`."""

    verb: Keyword
    store: Name
    arguments: Arguments
    condition: Condition | Each | None


class Assign(Node, frozen=True):
    """`set VARIABLE = VALUE if TEST`"""

    variable: Name
    value: Expression
    condition: Condition | None


class OpenOrClose(Node, frozen=True):
    verb: Literal["open", "close"]
    dialogue: Name
    arguments: tuple[Expression, ...]


class KeepTurn(Node, frozen=True):
    pass


class OutOfTurn(Node, frozen=True):
    pass


class SeenBy(Node, frozen=True):
    viewers: tuple[Expression, ...]


Action: TypeAlias = Guard | Permission | Change | Assign | OpenOrClose | KeepTurn | OutOfTurn | SeenBy


class Edge(Node, frozen=True):
    """`SOURCES -> TARGET ROLE: LOCUTION(PARAMETERS) ACTIONS`"""

    sources: tuple[Name, ...]
    target: Name
    role: Name
    locution: Name
    parameters: Parameters | None
    actions: tuple[Action, ...]  # only those on the edge's own line


class AtOnce(Node, frozen=True):
    pass


class BeforeTheEnd(Node, frozen=True):
    pass


class By(Node, frozen=True):
    deadline: Expression


class Within(Node, frozen=True):
    duration: Expression


class Timing(Node, frozen=True):
    """`RULE: DUE if TEST else "REASON"`"""

    rule: Name
    due: AtOnce | BeforeTheEnd | By | Within
    condition: Condition | None
    reason: String | None


class Answer(Node, frozen=True):
    """One of the moves after `met by`."""

    locution: Name
    arguments: tuple[Expression, ...]


class MetBy(Node, frozen=True):
    answers: tuple[Answer, ...]
    condition: Condition | None


class MayLapse(Node, frozen=True):
    pass


class Assumes(Node, frozen=True):
    parameter: Name
    value: Expression


class Reads(Node, frozen=True):
    """`reads PARAMETER from FIELD at "PATH"`"""

    parameter: Name
    field: Name
    path: String | None


class Written(Node, frozen=True):
    """`written SUPPORT |- SIGN CLAIM`"""

    support: Name
    sign: Name | None
    claim: Name


# Declarations: the lines that are not indented.


class Block(Node, frozen=True, kw_only=True):
    """A declaration, with the clauses below it. Its place and its text leave the clauses out."""

    clauses: tuple["Clause", ...] = ()


class Ending(Block, frozen=True):
    """`end NAMES(DETAILS) when TEST`. In a flow it is a clause, and its names are states."""

    word: Literal["end", "stop"]
    names: tuple[Name, ...]
    details: tuple[Expression, ...]
    test: Expression | None


class Header(Block, frozen=True):
    """`protocol NAME extends PARENTS`"""

    name: Name
    parents: tuple[Name | String, ...]


class About(Block, frozen=True):
    description: String


class Wording(Block, frozen=True):
    """`rule RULE "SENTENCE"`"""

    rule: Name
    sentence: String


class DialogueType(Block, frozen=True):
    name: Name


class Embed(Block, frozen=True):
    name: Name
    protocol: Name | String


class Takeover(Block, frozen=True):
    fingerprints: tuple[Fingerprint, ...]


class Disclose(Block, frozen=True):
    secrets: tuple[Name, ...]
    route: Literal["through", "to"]
    targets: tuple[Name, ...]


class Drop(Block, frozen=True):
    rules: tuple[Name, ...]


class Sort(Block, frozen=True):
    names: tuple[Name, ...]
    alias_of: Type | None


class Enum(Block, frozen=True):
    name: Name
    values: tuple[Name | Sign | String, ...]


class Roles(Block, frozen=True):
    names: tuple[Name, ...]


class Turns(Block, frozen=True):
    roles: tuple[Name, ...]


class Store(Block, frozen=True):
    name: Name
    columns: Parameters
    seen_by: SeenBy | None


class Fact(Block, frozen=True):
    name: Name
    columns: Parameters
    seen_by: SeenBy | None


class Var(Block, frozen=True):
    name: Name
    type: Type
    start: Expression | None
    seen_by: SeenBy | None


class Setting(Block, frozen=True):
    """`parameter NAME: TYPE = START`, which is a parameter of the whole protocol."""

    name: Name
    type: Type
    start: Expression | None
    seen_by: SeenBy | None


class Require(Block, frozen=True):
    """`require each PART of WHOLE: TEST else "REASON"`"""

    part: Name | None
    whole: Name | None
    test: Expression
    reason: String | None


class Host(Block, frozen=True):
    name: Name
    parameters: Parameters


class Definition(Block, frozen=True):
    name: Name
    parameters: Parameters | None
    result: Type | None
    body: Expression


class Obligation(Block, frozen=True):
    name: Name
    columns: Parameters


class Locution(Block, frozen=True):
    name: Name
    parameters: Parameters | None
    by: tuple[Name, ...]


class Extend(Block, frozen=True):
    locutions: tuple[Name, ...]
    parameters: Parameters | None


class Flow(Block, frozen=True):
    """`flow between HUB and OTHER`"""

    hub: Name | None
    other: Name | None


class Fairness(Node, frozen=True):
    """`STRENGTH fairness of LOCUTIONS`"""

    strength: Name
    locutions: tuple[Name, ...]


class Assumptions(Node, frozen=True):
    """`with FAIRNESS and FAIRNESS`"""

    items: tuple[Fairness, ...]


class Property(Block, frozen=True):
    name: Name
    body: Expression
    assumptions: Assumptions | None


class Lemma(Block, frozen=True):
    name: Name
    body: Expression


class Measure(Block, frozen=True):
    values: tuple[Expression, ...]


class KnownViolation(Block, frozen=True):
    property: Name
    locutions: tuple[Name, ...]


class Output(Node, frozen=True):
    """A word alone, `utter LOCUTION` or `do MECHANISM`."""

    word: Name
    name: Name | None


class Mechanism(Block, frozen=True):
    name: Name
    parameters: Parameters | None
    title: String | None
    outputs: tuple[Output, ...]


class Transition(Block, frozen=True):
    """`transition NAME: SOURCE, SOURCE_OUTPUT -> WHO: TARGET, TARGET_OUTPUT`"""

    name: Name
    source: Name
    source_output: Output
    who: Name | None
    target: Name
    target_output: Output | None


class StartIn(Block, frozen=True):
    mechanism: Name


class MentalCondition(Block, frozen=True):
    """`before LOCUTIONS: not FORMULA for OTHERS if TEST`"""

    when: Literal["before", "after"]
    locutions: tuple[Name, ...]
    negated: Keyword | None
    formula: Term
    others: tuple[Name, ...]
    condition: Condition | None


class Map(Block, frozen=True):
    """`map LOCUTIONS: VERB(FIRST, SECOND) if TEST`"""

    locutions: tuple[Name, ...]
    verb: Name
    first: Expression
    second: Expression | None
    condition: Condition | None


Clause: TypeAlias = Action | Edge | Timing | MetBy | MayLapse | Assumes | Reads | Written | Ending
Declaration: TypeAlias = (
    Header | About | Wording | DialogueType | Embed | Takeover | Disclose | Drop
    | Sort | Enum | Roles | Turns | Store | Fact | Var | Setting | Require | Host | Definition
    | Obligation | Locution | Extend | Flow | Ending | Property | Lemma | Measure | KnownViolation
    | Mechanism | Transition | StartIn | MentalCondition | Map
)  # fmt: skip


# Among the broken names, it says that whole declarations are missing, so that any name may be one of theirs.
ANY_NAME = "*"


class File(Struct, frozen=True):
    source: Source
    declarations: tuple[Declaration, ...]
    comments: tuple[Comment, ...]
    broken: frozenset[str]  # the names on lines that did not parse


N = TypeVar("N", bound=Node)


def only(kind: type[N], nodes: Iterable[Node]) -> list[N]:
    return [node for node in nodes if isinstance(node, kind)]


def walk(root: Node) -> Iterator[Node]:
    """The node and all that are inside it, in the order of the text."""
    waiting: list[object] = [root]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Node):
            yield part
            waiting += reversed(astuple(part))
        elif isinstance(part, tuple):
            waiting += reversed(part)


def name_and_value(argument: Expression) -> tuple[Expression, Expression]:
    """Where arguments go by name, `x` alone is short for `x = x`."""
    if isinstance(argument, NamedArgument):
        return argument.name, argument.value
    return argument, argument


def uncommented(text: str) -> str:
    return _QUOTED_OR_COMMENT.sub(r"\1", text) if "#" in text else text


def comments(place: Place) -> Iterator[Comment]:
    for found in _QUOTED_OR_COMMENT.finditer(place.source.text, place.start, place.end):
        if not found[1]:
            yield Comment(Place(place.source, found.start(), found.end()))
