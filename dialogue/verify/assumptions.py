"""What a verdict for any size takes for granted, in words."""

from collections.abc import Collection

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.limits import DIGITS, NESTING
from dialogue.core.names import listed
from dialogue.verify.start import agents_needed
from dialogue.verify.vocabulary import Vocabulary


def scope(vocabulary: Vocabulary, closed: Collection[t.Type] = ()) -> str:
    """The sizes that it is for. The sorts that are `closed` have only the values given."""
    given = [*closed, *[t.AGENT] * bool(vocabulary.start.participants)]
    free = [plural(each) for each in vocabulary.sorts if each not in (*given, t.MOVE)]
    sizes = f"for any number of {listed(free, 'and')}" if free else "for every dialogue"
    if given:
        return f"{sizes} with the participants given"
    needed = agents_needed(vocabulary.rules)
    return f"{sizes}, given enough for the {needed} roles" if needed > 1 else sizes


def plural(sort: t.Type) -> str:
    return f"{str(sort).lower()}s"


def limits_set_aside(vocabulary: Vocabulary) -> str:
    """For a verdict that needs some move to be legal. The referee refuses a value that passes a limit."""
    limits: dict[str, None] = {}
    for action in vocabulary.actions:
        for local in action.locals:
            type = t.base(local.type)
            if not _is_driven(local, action.possible, vocabulary):
                continue
            if type == t.TERM:
                limits[f"{NESTING} levels of nesting in a term"] = None
            elif isinstance(type, t.Ints) and None in (type.low, type.high):
                limits[f"{DIGITS:,} digits in a number"] = None
            elif type == t.TIME:
                limits["the years 1 to 9999"] = None
    if not limits:
        return ""
    return f"This sets aside the referee's limit{'s' * (len(limits) > 1)} of {listed(limits, 'and')}."


def _is_driven(local: x.Local, guard: x.Expr, vocabulary: Vocabulary) -> bool:
    """Whether the rules can demand a greater value than any that a move has had before."""
    if local.name not in x.free(guard):
        return False
    growing = ("list", "part") if t.base(local.type) == t.TERM else ("<", "<=", "+", "-", "*")
    nodes = x.walk(*vocabulary.conditions, *vocabulary.start.variables.values())
    return any(isinstance(node, x.Op) and node.operator in growing for node in nodes)
