"""A plain, slow interpreter of the core, for checking faster things against.

It has no indexes and no plans, and never changes a state in place. All that it shares with the
product is the core's data types, and the reading and writing of single values.
"""

from dataclasses import dataclass, field
from itertools import product
from typing import assert_never

from dialogue.core import expressions as ex
from dialogue.core import types as t
from dialogue.core.errors import BadValue
from dialogue.core.protocol import OPENED, Assign
from dialogue.core.types import AGENT, INT, Ints, Maybe, SeqOf, SetOf, item_of, present, values_of
from dialogue.core.values import absent, plain, reader

LARGEST_RANGE = 10_000


@dataclass(frozen=True)
class State:
    variables: dict
    stores: dict  # frozensets of rows
    opened: dict = field(default_factory=dict)  # (obligation, row): the time of the move that opened it


@dataclass(frozen=True)
class Judgement:
    """What comes of a move. A refused one has the rule that it breaks, and the state as it was."""

    state: State
    broken: str | None = None
    missed: frozenset = frozenset()  # the rules of the deadlines
    unchecked: frozenset = frozenset()

    @property
    def ok(self):
        return self.broken is None


def _item(items, pick):
    return pick(items) if items else None


# Each is total: where the checker has ruled none out, it stands for 0 or for an empty collection.
OPERATORS = {
    "==": lambda a, b: a == b,
    "<": lambda a, b: (a or 0) < (b or 0),
    "<=": lambda a, b: (a or 0) <= (b or 0),
    "+": lambda a, b: (a or 0) + (b or 0),
    "-": lambda a, b: (a or 0) - (b or 0),
    "*": lambda a, b: (a or 0) * (b or 0),
    "set": lambda *items: frozenset(items),
    "seq": lambda *items: items,
    "in": lambda item, items: item in (items or ()),
    "size": lambda items: len(items or ()),
    "union": lambda a, b: frozenset(a or ()) | frozenset(b or ()),
    "minus": lambda a, b: frozenset(a or ()) - frozenset(b or ()),
    "concat": lambda a, b: (a or ()) + (b or ()),
    "front": lambda items: (items or ())[:-1],
    "rest": lambda items: (items or ())[1:],
    "first": lambda items: _item(items, lambda items: items[0]),
    "last": lambda items: _item(items, lambda items: items[-1]),
    "min": lambda items: _item([each or 0 for each in items or ()], min),
    "max": lambda items: _item([each or 0 for each in items or ()], max),
    "only": lambda items: next(iter(items)) if items and len(items) == 1 else None,
    "list": lambda *parts: parts,
    "arity": lambda term: len(term) if isinstance(term, tuple) else -1,
    "part": lambda term, at: term[at] if isinstance(term, tuple) and at < len(term) else (),
}


def belongs(value, type):
    """Whether a value of the right kind is one of the type's."""
    if value is None:
        return isinstance(type, Maybe)
    match present(type):
        case Ints() as bounds:
            return bounds.admits(value)
        case SetOf(item) | SeqOf(item):
            return all(belongs(each, item) for each in value)
        case t.Sort() | t.Enum() | t.Bool() | t.Time() | t.Duration() | t.Term() | t.Json() | t.Nothing():
            return True
        case unknown:
            assert_never(unknown)


def kind(type):
    """The type without its bounds and its none."""
    match type := present(type):
        case Ints():
            return INT
        case SetOf(item) | SeqOf(item):
            return type.__class__(kind(item))
    return type


class HostFailed(Exception):
    pass


class Interpreter:
    """Takes the settings of `protocol.referee`. Moves must spell their fields as the spec does."""

    def __init__(self, rules, participants=None, roles=None, parameters=None, facts=None, hosts=None):
        self.rules, self.participants, self.hosts = rules, participants, hosts or {}
        stores = {
            name: frozenset(
                tuple(reader(column.type)(raw) for column, raw in zip(store.columns, row, strict=True))
                for row in (facts or {}).get(name, ())
            )
            for name, store in rules.stores.items()
        }
        given = (roles or {}) | (parameters or {})
        self.start = State({}, stores)
        for name, variable in sorted(rules.variables.items(), key=lambda each: each[1].kind != "parameter"):
            self.start.variables[name] = (
                reader(variable.type)(given[name])
                if name in given
                else self.value(variable.start, self.start, {})
            )

    # Expressions

    def value(self, expr, state, env):
        def of(inner):
            return self.value(inner, state, env)

        match expr:
            case ex.Const(value):
                return value
            case ex.Local(name):
                return env[name]
            case ex.Var(name):
                return state.variables[name]
            case ex.Op(operator, args):
                return OPERATORS[operator](*map(of, args))
            case ex.Holds(store, args):
                return tuple(map(of, args)) in state.stores[store]
            case ex.Not(operand):
                return not of(operand)
            case ex.And(args):
                return all(map(of, args))
            case ex.Or(args):
                return any(map(of, args))
            case ex.If(condition, then, otherwise):
                return of(then if of(condition) else otherwise)
            case ex.Exists(binders, body):
                return any(True for _ in self.solutions(binders, body, state, env))
            case ex.Count(binders, body):
                return sum(1 for _ in self.solutions(binders, body, state, env))
            case ex.Collect(binders, body, item):
                found = self.solutions(binders, body, state, env)
                return frozenset(self.value(item, state, inner) for inner in found)
            case ex.Ask(host, args):
                return self.ask(host, [plain(of(arg), arg.type) for arg in args])
            case _:
                assert_never(expr)

    def ask(self, host, data):
        try:
            answer = self.hosts[host](*data)
        except Exception as error:
            raise HostFailed from error
        if not isinstance(answer, bool):
            raise HostFailed
        return answer

    def solutions(self, binders, body, state, env):
        """The environment, extended by each choice of the binders that makes the body true."""
        domain = self.active_domain(binders, body, state, env) if binders else {}
        for inner in choices(binders, domain, env):
            if self.value(body, state, inner):
                yield inner

    def active_domain(self, binders, body, state, env):
        """By kind, every value that the body could draw a quantified variable from.

        Those are the values in its stores, and whatever a variable is said to equal or to be in. The
        latter may be computed from other variables, so there is a round for each such statement.
        """
        nodes = list(ex.walk(body))
        domain = {}
        for name in {node.store for node in nodes if isinstance(node, ex.Holds)}:
            for at, column in enumerate(self.rules.stores[name].columns):
                domain.setdefault(kind(column.type), set()).update(row[at] for row in state.stores[name])

        bound = {*binders, *(each for node in nodes for each in getattr(node, "binders", ()))}
        names = {each.name for each in bound}
        sources = [
            (node.operator, target, source)
            for node in nodes
            if isinstance(node, ex.Op) and node.operator in ("==", "in")
            for target, source in ([node.args, node.args[::-1]] if node.operator == "==" else [node.args])
            if isinstance(target, ex.Local) and target.name in names
        ]
        for _ in sources[: len(bound)]:
            for operator, target, source in sources:
                unknown = [each for name, each in ex.free(source).items() if name in names]
                for inner in choices(unknown, domain, env):
                    found = self.value(source, state, inner)
                    values = [found] if operator == "==" else found or ()
                    domain.setdefault(kind(target.type), set()).update(values)
        return domain

    # Moves

    def arguments(self, state, move):
        """The speaker and every parameter, with defaults filled in; None if the move is ill formed."""
        locution = self.rules.locutions.get(move["locution"])
        if locution is None:
            return None
        env, waiting = {"speaker": move["speaker"]}, []
        try:
            for name, assumed in locution.assumes:
                if not absent(move.get(name)) and reader(assumed.type)(move[name]) != assumed.value:
                    return None
            for parameter in locution.parameters:
                if not absent(raw := move.get(parameter.name)):
                    env[parameter.name] = reader(parameter.local.type)(raw)
                elif parameter.default is None:
                    env[parameter.name] = None
                else:
                    waiting.append(parameter)
        except BadValue:
            return None
        if any(each.required and env[each.name] is None for each in locution.parameters):
            return None
        while waiting:
            ready = next(each for each in waiting if ex.free(each.default).keys() <= env.keys())
            waiting.remove(ready)
            env[ready.name] = self.value(ready.default, state, env)
            if not belongs(env[ready.name], ready.local.type):
                return None
        return env

    def broken_rule(self, state, move, env):
        if env is None:
            return "form"
        locution = self.rules.locutions[move["locution"]]
        if self.participants is not None and not agents_named(locution, env) <= set(self.participants):
            return "participants"
        for guard in locution.guards:
            try:
                if not self.value(guard.condition, state, env):
                    return guard.rule
            except HostFailed:
                return guard.rule
        return None

    def accepts(self, state, move):
        return self.broken_rule(state, move, self.arguments(state, move)) is None

    def step(self, state, move):
        env = self.arguments(state, move)
        if rule := self.broken_rule(state, move, env):
            return Judgement(state, rule)

        locution = self.rules.locutions[move["locution"]]
        variables = dict(state.variables)
        rows = {"add": set(), "remove": set(), "meet": set()}
        for effect in locution.effects:
            if isinstance(effect, Assign):
                if self.value(effect.condition, state, env):
                    variables[effect.variable] = self.value(effect.value, state, env)
                continue
            for inner in self.solutions(effect.binders, effect.condition, state, env):
                row = tuple(self.value(arg, state, inner) for arg in effect.args)
                rows[effect.kind].add((effect.store, row))

        before = {(name, row) for name, store in state.stores.items() for row in store}
        kept = before - rows["remove"] - rows["meet"]
        after = kept | rows["add"]
        stores = {name: frozenset(row for store, row in after if store == name) for name in state.stores}
        now = env.get("time")
        opened = {
            key: state.opened[key] if key in kept else now
            for key in after
            if self.rules.stores[key[0]].kind == "obligation"
        }
        missed, unchecked = self.deadlines(state, rows["meet"] & before, now)
        if now is None:
            unchecked |= {guard.rule for guard in locution.guards if "time" in ex.free(guard.condition)}
        return Judgement(State(variables, stores, opened), None, missed, unchecked)

    def deadlines(self, state, met, now):
        """The rules whose deadlines are missed by meeting these rows now, and those that cannot be judged."""
        missed, unchecked = set(), set()
        for name, row in met:
            store = self.rules.stores[name]
            env = {column.name: value for column, value in zip(store.columns, row, strict=True)}
            env[OPENED.name] = state.opened[name, row]
            for timing in store.deadlines:
                if self.value(timing.condition, state, env):
                    due = self.value(timing.due, state, env)
                    if due is None or now is None:
                        unchecked.add(timing.rule)
                    elif now > due:
                        missed.add(timing.rule)
        return frozenset(missed), frozenset(unchecked)

    # Endings

    def ending(self, state):
        return next((each for each in self.rules.endings if self.value(each.condition, state, {})), None)

    def status(self, state):
        ending = self.ending(state)
        owing = any(state.stores[store.name] for store in self.rules.obligations if not store.lapses)
        if owing or (self.rules.endings and ending is None):
            return "unfinished"
        return "over" if ending and ending.final else "complete"

    def outcome(self, state):
        """The name and the details of the ending, if the dialogue may stop here."""
        ending = self.ending(state)
        if ending is None or self.status(state) == "unfinished":
            return None, {}
        details = {name: plain(self.value(expr, state, {}), expr.type) for name, expr in ending.details}
        return ending.outcome, details


def choices(binders, domain, env):
    """The environment, extended in every way: over a binder's type if that is finite, or else the domain."""
    ranges = [
        values_of(binder.type, LARGEST_RANGE)
        or [each for each in {None, *domain.get(kind(binder.type), ())} if belongs(each, binder.type)]
        for binder in binders
    ]
    for values in product(*ranges):
        yield env | {binder.name: value for binder, value in zip(binders, values, strict=True)}


def agents_named(locution, env):
    named = set()
    for local in locution.locals:
        if present(local.type) == AGENT:
            named.add(env[local.name])
        elif item_of(local.type) == AGENT:
            named.update(env[local.name] or ())
    return named - {None}
