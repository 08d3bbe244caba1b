"""Values that no small instance has: huge, deep, fresh, or worked out from the spec and the state."""

import re
from itertools import count, islice
from math import isqrt

from dialogue.core import expressions as ex
from dialogue.core import types as t
from dialogue.core.terms import read_term, write_term
from tests.oracle.interpreter import kind
from tests.oracle.worlds import expressions, parts

LARGEST_NUMBER = 10**150
LARGEST_TERM = 80  # atoms and lists, which keeps a term within the referee's limit on nesting
LATEST = 10**16  # microseconds, which keeps a time within the calendar


def is_named(type):
    """Whether it is a sort that an instance gives a size. Ids never run out."""
    return isinstance(type, t.Sort) and type != t.MOVE


def items(value, type):
    """The single values in a value, each with its type."""
    values = () if value is None else value if t.item_of(type) else [value]
    return [(each, t.base(type)) for each in values]


def constants(rules):
    """The single values that the spec names, each with its type."""
    roots = [each.start for each in rules.variables.values() if each.start is not None]
    roots += [each.condition for each in (*rules.endings, *rules.requirements, *rules.claims.properties)]
    roots += [each.premise for each in rules.claims.properties if each.premise is not None]
    for locution in rules.locutions.values():
        roots += expressions(locution)
        roots += [each.default for each in locution.parameters if each.default is not None]
    nodes = [node for node in ex.walk(*roots) if isinstance(node, ex.Const)]
    return [pair for node in nodes for pair in items(node.value, node.type)]


def is_too_large(value, type):
    if type == t.TERM:
        return sum(1 for _ in islice(parts(value), LARGEST_TERM + 1)) > LARGEST_TERM
    if type in (t.TIME, t.DURATION):
        return abs(value) > LATEST
    return isinstance(type, t.Ints) and abs(value) > LARGEST_NUMBER


class FarValues:
    """Draws core values. `names` gives the values of a sort, and `near` is typed values to stay close to."""

    def __init__(self, random, text, rules, names):
        self.random, self.names = random, names
        self.templates = re.findall(r"`([^`]*)`", text) or ["(not ?p)", "(and ?p ?q)"]
        self.constants = constants(rules)
        self.serials = count()

    def draw(self, type, near=()):
        random = self.random
        match type:
            case t.Maybe(item):
                return None if random.random() < 0.2 else self.draw(item, near)
            case t.SetOf(item) | t.SeqOf(item):
                drawn = [self.draw(item, near) for _ in range(random.choice([0, 1, 1, 2, 3, 5, 9]))]
                return frozenset(drawn) if isinstance(type, t.SetOf) else tuple(drawn)
        if values := t.values_of(type, 12):
            return random.choice(values)
        if is_named(type):
            return random.choice(self.names(type))
        pool = near if near and random.random() < 0.5 else [*near, *self.constants]
        known = sorted({value for value, has in pool if kind(has) == kind(type)}, key=repr)
        if isinstance(type, t.Ints):
            return self.within(self.number(known), type)
        if type == t.TERM:
            return self.term(known, random.choice([0, 0, 1, 1, 2, 4, 7]))
        if known and random.random() < 0.6:
            value = random.choice(known)
            return value + random.choice([-1, 0, 0, 1]) if type in (t.TIME, t.DURATION) else value
        if type == t.MOVE:
            return self.fresh_id()
        if type == t.JSON:
            return str(random.randrange(1000))
        return random.choice([0, 1, 10, 61, 86_400, 10**9]) * 10**6

    def fresh_id(self):
        return f"far{next(self.serials)}"

    def number(self, known):
        random = self.random
        one, other = (random.choice(known or [0]) for _ in range(2))
        small = random.randint(-12, 12)
        huge = random.choice([-1, 1]) * random.choice([2**7, 2**16, 2**31, 2**63, 10**30]) + small
        close = [one, one, one, one + 1, one + 1, one - 1, one + other, one - other, one + other + 1]
        worked = [-one, one * other, one * small, one // (other or 2), isqrt(abs(one)) + random.randrange(2)]
        return random.choice([*close, *worked, small, small, abs(small), random.randint(-1000, 1000), huge])

    def within(self, number, bounds):
        if bounds.admits(number):
            return number
        if bounds.low is not None and bounds.high is not None:
            return self.random.choice([bounds.low, bounds.high, self.random.randint(bounds.low, bounds.high)])
        distance = self.random.choice([0, 0, 1, abs(number)])
        return bounds.high - distance if bounds.low is None else bounds.low + distance

    def term(self, known, depth):
        """A known term, a part of one, or an atom, within `depth` of the spec's templates."""
        random = self.random
        if not depth:
            if not known or random.random() < 0.25:
                return random.choice(["p", "q", f"atom{random.randrange(50)}"])
            whole = random.choice(known)
            return random.choice([whole, random.choice(list(parts(whole)))])
        inner = self.term(known, depth - 1)

        def filling(_):
            return write_term(inner if random.random() < 0.7 else self.term(known, 0))

        term = read_term(re.sub(r"\?[\w-]+", filling, random.choice(self.templates)))
        return inner if is_too_large(term, t.TERM) else term
