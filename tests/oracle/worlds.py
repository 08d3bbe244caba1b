"""The moves that can be made in a state, by trying each one in the plain interpreter.

From the verifier it takes only the names of a sort's values, and the bounds on types that have no end.
"""

from collections import defaultdict
from itertools import combinations, count, product

from dialogue.core import expressions as ex
from dialogue.core import types as t
from dialogue.core.properties import is_universe
from dialogue.core.protocol import operands
from dialogue.core.values import plain
from tests.oracle.interpreter import Interpreter, State, belongs, kind

LATE = 10**30
MOST_STARTS = 300


class TooBig(Exception):
    pass


def key(state):
    return frozenset(state.variables.items()), frozenset(state.stores.items())


def parts(term):
    yield term
    for part in term if isinstance(term, tuple) else ():
        yield from parts(part)


def subsets(items):
    if 2 ** len(items) > MOST_STARTS:
        raise TooBig
    return [frozenset(some) for n in range(len(items) + 1) for some in combinations(items, n)]


def is_endless(type):
    base = t.base(type)
    if isinstance(t.present(type), t.SeqOf) or base in (t.MOVE, t.TERM, t.TIME, t.DURATION, t.JSON):
        return True
    return isinstance(base, t.Ints) and None in (base.low, base.high)


class World(Interpreter):
    """One instance. A move here is a dict of core values, with every parameter filled in."""

    def __init__(self, rules, instance, setting):
        self.rules, self.instance, self.setting = rules, instance, setting
        self.participants = setting.get("participants")
        self.script, self.asked = (), 0
        self.tried = 0
        self.read = {name: ex.free(*expressions(each)) for name, each in rules.locutions.items()}
        self.timed = {
            name
            for name, each in rules.locutions.items()
            if "time" in ex.free(*(guard.condition for guard in each.guards))
        }

    # Values

    def values(self, type):
        match type:
            case t.Maybe(item):
                return [None, *self.values(item)]
            case t.SetOf(item):
                return subsets(self.values(item))
        return list(t.values_of(type, 1000) or self.instance.values(type))

    def kept(self, type):
        """What a variable may be."""
        if isinstance(numbers := t.present(type), t.Ints):
            return [None] * (type != numbers) + list(self.instance.span(numbers))
        return self.values(type)

    def offers(self, type, state, locution):
        return self.values(type)

    def choices(self, type, states):
        """What a property's own variable may be."""
        return self.kept(type)

    def keeps(self, before, after):
        """Whether a move stays in the instance."""
        for name, value in after.variables.items():
            type = self.rules.variables[name].type
            if value != before.variables[name] and is_endless(type) and value not in self.kept(type):
                return False
        return not any(
            is_endless(column.type) and value not in self.values(column.type)
            for name, rows in after.stores.items()
            for row in rows - before.stores[name]
            for value, column in zip(row, self.rules.stores[name].columns, strict=True)
        )

    # Starts

    def begin(self, setting):
        """The start, where the setting gives what was left open."""
        parameters = self.setting.get("parameters", {}) | setting.get("parameters", {})
        return Interpreter(self.rules, **self.setting | setting | {"parameters": parameters}).start

    def starts(self):
        """A state for each choice of the open parameters and facts that meets the requirements."""
        given = self.setting.get("parameters", {})
        parameters = {
            name: [plain(value, each.type) for value in self.kept(each.type)]
            for name, each in self.rules.variables.items()
            if each.kind == "parameter" and each.start is None and name not in given
        }
        facts = {
            name: subsets(list(product(*(self.values(column.type) for column in store.columns))))
            for name, store in self.rules.stores.items()
            if store.kind == "fact" and "facts" not in self.setting
        }
        for values in product(*parameters.values()):
            state = self.begin({"parameters": dict(zip(parameters, values, strict=True))})
            for rows in product(*facts.values()):
                start = State(state.variables, state.stores | dict(zip(facts, rows, strict=True)))
                if all(self.meets(each, start) for each in self.rules.requirements):
                    yield start

    def meets(self, requirement, state):
        if requirement.parts is None:
            return self.value(requirement.condition, state, {})
        local, whole = requirement.parts
        every_part = parts(self.value(whole, state, {}))
        return all(self.value(requirement.condition, state, {local.name: part}) for part in every_part)

    # Conditions

    def value(self, expr, state, env):
        if is_universe(expr):
            return frozenset(self.values(expr.type.item))
        return super().value(expr, state, env)

    def may_stop(self, state):
        return self.status(state) != "unfinished"

    def ask(self, host, data):
        self.asked += 1
        return self.asked <= len(self.script) and self.script[self.asked - 1]

    def answers(self, state, move):
        """Whether the move is legal, for every way in which the host can answer."""
        found, scripts = set(), [()]
        while scripts and len(found) < 2:
            self.script, self.asked = scripts.pop(), 0
            found.add(Interpreter.broken_rule(self, state, move, move) is None)
            noes = range(self.asked - len(self.script))
            scripts += [(*self.script, *[False] * n, True) for n in noes]
            self.tried += 1
        return found

    # Moves

    def judge(self, state, move):
        """Whether the move may happen, and whether it is sure."""
        found = self.answers(state, move)
        if found == {True} and move["locution"] in self.timed:
            return True, self.answers(state, move | {"time": LATE}) == {True}
        return True in found, found == {True}

    def moves(self, state):
        """Each move that may happen, and whether it is sure."""
        for name, locution in self.rules.locutions.items():
            options = {each.name: self.options(each, state, locution) for each in locution.locals}
            for values in product(*options.values()):
                move = dict(zip(options, values, strict=True), locution=name)
                possible, sure = self.judge(state, move)
                if possible:
                    yield move, sure

    def options(self, local, state, locution):
        if local.name != "speaker" and local.name not in self.read[locution.name]:
            return self.values(local.type)[:1]
        values = self.offers(local.type, state, locution)
        return [*values, self.fresh_id(state)] if local.name == "id" else values

    def fresh_id(self, state):
        taken = {value for value, type in held(self.rules, state) if type == t.MOVE}
        return next(name for n in count() if (name := f"new{n}") not in taken)

    def spelt_out(self, state, move):
        """A move of a transcript in the form used here, or None if it is ill formed."""
        env = Interpreter.arguments(self, state, move)
        return env and env | {"locution": move["locution"]}

    def after(self, state, move):
        """The move must be one that may happen. When an obligation was opened is no part of a state."""
        return self.step(State(state.variables, state.stores, defaultdict(lambda: None)), move).state

    def arguments(self, state, move):
        return move

    def broken_rule(self, state, move, env):
        return None


class WideWorld(World):
    """The same sorts with no bounds: nothing leaves, and moves also offer what lies near the state."""

    def keeps(self, before, after):
        return True

    def offers(self, type, state, locution):
        if not is_endless(type):
            return self.values(type)
        computed = [
            (self.value(node, state, {}), node.type)
            for node in ex.walk(*(guard.condition for guard in locution.guards))
            if kind(t.base(node.type)) == kind(t.base(type)) and not ex.free(node) and not ex.asks_host(node)
        ]
        return self.widened(type, [*held(self.rules, state), *computed])

    def choices(self, type, states):
        if not is_endless(type):
            return self.values(type)
        return self.widened(type, [each for state in states for each in held(self.rules, state)])

    def widened(self, type, seen):
        found = {value for value, has in seen if value is not None and kind(has) == kind(type)}
        near = {each for value in found for each in self.near(value, t.present(type))}
        more = sorted((each for each in found | near if belongs(each, type)), key=repr)
        return list(dict.fromkeys([*self.kept(type), *more]))

    def near(self, value, type):
        if isinstance(type, t.SeqOf):
            return [value[:-1], *((*value, item) for item in self.values(type.item))]
        if type == t.TERM:
            return [("not", value), *(value if isinstance(value, tuple) else ())]
        if type == t.MOVE:
            return ["stray"]
        if type in (t.TIME, t.DURATION) or isinstance(type, t.Ints):
            return [value - 1, value + 1]
        return []


def expressions(locution):
    yield from (guard.condition for guard in locution.guards)
    for effect in locution.effects:
        yield from (effect.condition, *operands(effect))


def held(rules, state):
    """Each value in the state with its type, and each item of those that are collections."""
    found = [(value, rules.variables[name].type) for name, value in state.variables.items()]
    for name, rows in state.stores.items():
        types = [column.type for column in rules.stores[name].columns]
        found += [pair for row in rows for pair in zip(row, types, strict=True)]
    items = [(item, t.item_of(type)) for value, type in found if t.item_of(type) for item in value or ()]
    return [(value, t.present(type)) for value, type in found + items]
