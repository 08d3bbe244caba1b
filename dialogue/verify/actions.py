"""Locutions as the verifier takes them: the referee's own, with the host and the clock against us."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.protocol import MOVE_TIME, SPEAKER, Effect, Locution, Rules, operands
from dialogue.core.types import Type, Value

_END_OF_TIME = Const(2**80, t.TIME)
_CASES = 8  # questions to a host within one comparison, each of which doubles it


class Action(Struct):
    name: str
    locals: tuple[Local, ...]  # the speaker, and the parameters that make a difference
    possible: Expr  # legal if the host is willing
    sure: Expr  # legal whatever the host answers
    effects: tuple[Effect, ...]

    @property
    def timed(self) -> bool:
        """Whether a guard reads the clock. Then the move is only sure if it cannot come too late."""
        return MOVE_TIME in x.free(self.possible, self.sure).values()

    @property
    def punctual(self) -> Expr:
        """Sure, and would be so however late it came."""
        return x.all_of(self.sure, x.rewrite(self.sure, lambda e: _END_OF_TIME if e == MOVE_TIME else None))

    def expressions(self) -> list[Expr]:
        guards = dict.fromkeys([self.possible, self.sure])  # `host(...) or C` leaves C only in the second
        return [*guards, *(e for each in self.effects for e in (each.condition, *operands(each)))]


def actions(rules: Rules, participants: Sequence[str] | None) -> list[Action]:
    """A default is one of the values that a move may give, so defaults add no moves."""
    return [
        _action(each, {t.AGENT: participants} if participants else {}) for each in rules.locutions.values()
    ]


def among(value: Expr, values: Sequence[Value]) -> Expr:
    listed = values if isinstance(values, range) else tuple(values)
    return x.Op("in", (value, Const(listed, t.SeqOf(value.type))), t.BOOL)


def within(locals: Iterable[Local], sorts: Mapping[Type, Sequence[Value]]) -> Expr:
    """The locals have no other values of these sorts than those listed."""
    tests = []
    for local in locals:
        if (type := t.present(local.type)) in sorts:
            tests.append(x.implies(x.given(local), among(local, sorts[type])))
        elif (item := t.item_of(type)) and item in sorts:
            tests.append(every_item(local, sorts[item]))
    return x.all_of(*tests)


def occurs(value: Expr, rules: Rules, is_like: Callable[[Expr, Expr], Expr] = x.equal) -> Expr:
    """Some variable or row holds the value, or one that `is_like` it."""

    def holds(place: Expr) -> Expr:
        if not t.join(t.base(place.type), value.type):
            return x.FALSE
        if item_type := t.item_of(place.type):
            item = Local("(held)", item_type)
            return x.exists([item], x.all_of(x.Op("in", (item, place), t.BOOL), is_like(item, value)))
        return x.all_of(x.given(place), is_like(place, value))

    cases = [holds(x.Var(each.name, each.type)) for each in rules.variables.values()]
    for store in rules.stores.values():
        row = tuple(Local(f"{each.name} (held)", each.type) for each in store.columns)
        cases += (x.exists(row, x.all_of(x.Holds(store.name, row), holds(each))) for each in row)
    return x.any_of(*cases)


def every_item(collection: Expr, values: Sequence[Value]) -> Expr:
    item = Local("(item)", t.item_of(collection.type) or t.NOTHING)
    stray = x.all_of(x.Op("in", (item, collection), t.BOOL), x.negate(among(item, values)))
    return x.negate(x.exists([item], stray))


def _action(locution: Locution, sorts: Mapping[Type, Sequence[Value]]) -> Action:
    guards = [guard.condition for guard in locution.guards]
    effects = (part for each in locution.effects for part in (each.condition, *operands(each)))
    read = x.free(*guards, *effects)
    locals = tuple(each for each in locution.locals if each == SPEAKER or each.name in read)
    legal = x.all_of(within(locals, sorts), *guards)
    return Action(locution.name, locals, _hosted(legal, True), _hosted(legal, False), locution.effects)


def _hosted(condition: Expr, willing: bool) -> Expr:
    """The condition under the answers that are best for it, or worst. A host need not be consistent."""
    if not x.asks_host(condition):
        return condition
    match condition:
        case x.Ask():
            return x.TRUE if willing else x.FALSE
        case x.Not(operand):
            return x.negate(_hosted(operand, not willing))
        case x.And(args):
            return x.all_of(*(_hosted(arg, willing) for arg in args))
        case x.Or(args):
            return x.any_of(*(_hosted(arg, willing) for arg in args))
        case x.Exists(binders, body):
            return x.exists(binders, _hosted(body, willing))
        case x.If(test, then, otherwise) if not x.asks_host(test):
            return x.choose(test, _hosted(then, willing), _hosted(otherwise, willing), t.BOOL)
    question, if_so = _answered(condition, x.TRUE)
    if question is None:
        return _compared(condition, willing)
    if sum(isinstance(node, x.Ask) for node in x.walk(if_so)) >= _CASES:
        raise _beyond_us(condition)
    cases = (question, if_so), (x.negate(question), _answered(condition, x.FALSE)[1])
    if willing:
        return x.any_of(*(x.all_of(_hosted(case, True), _hosted(rest, True)) for case, rest in cases))
    return x.all_of(*(x.implies(_hosted(case, True), _hosted(rest, False)) for case, rest in cases))


def _answered(condition: Expr, answer: Expr) -> tuple[Expr | None, Expr]:
    """The first part that a host decides, and the condition with this answer in that one place."""
    free, found = x.free(condition).keys(), list[Expr]()

    def replacement(part: Expr) -> Expr | None:
        if found or isinstance(part, x.Collect):  # which asks anew for each item
            return part
        if (
            part is not condition
            and part.type == t.BOOL
            and x.asks_host(part)
            and x.free(part).keys() <= free
        ):
            found.append(part)
            return answer
        return None

    rest = x.rewrite(condition, replacement)
    return next(iter(found), None), rest


def _compared(test: Expr, willing: bool) -> Expr:
    """For a test of sets whose items a host chooses. Each size between the extremes can come about."""
    match test:
        case x.Op("<" | "<=" as operator, (left, right)):
            return x.Op(operator, (_extreme(left, not willing), _extreme(right, willing)), t.BOOL)
        case x.Op("in", (item, items)) if not x.asks_host(item):
            return x.Op("in", (item, _extreme(items, willing)), t.BOOL)
        case x.Op("==", (a, b)) if isinstance(t.join(a.type, b.type), t.Ints):
            return _hosted(x.all_of(x.at_most(a, b), x.at_most(b, a)), willing)
        case x.Op("==", (a, b)) if isinstance(type := t.join(a.type, b.type), t.SetOf):
            sizes = (x.Op("size", (x.Op("minus", pair, type),), t.INT) for pair in ((a, b), (b, a)))
            return _hosted(x.all_of(*(x.at_most(size, x.integer(0)) for size in sizes)), willing)
    raise _beyond_us(test)


def _extreme(value: Expr, greatest: bool) -> Expr:
    """The greatest or least that a host can make of a set or a number."""
    if not x.asks_host(value):
        return value
    match value:
        case x.Collect(binders, body, item, type) if not x.asks_host(item):
            body = _hosted(body, greatest)
            return Const(frozenset(), type) if body == x.FALSE else x.Collect(binders, body, item, type)
        case x.Op("size" | "union" | "+" as operator, args, type):
            return x.Op(operator, tuple(_extreme(arg, greatest) for arg in args), type)
        case x.Op("minus" | "-" as operator, (left, right), type):
            return x.Op(operator, (_extreme(left, greatest), _extreme(right, not greatest)), type)
        case x.If(test, then, otherwise, type) if not x.asks_host(test):
            return x.If(test, _extreme(then, greatest), _extreme(otherwise, greatest), type)
    raise _beyond_us(value)


def _beyond_us(part: Expr) -> DialogueError:
    """To guess either way would give wrong verdicts."""
    host = next(node.host for node in x.walk(part) if isinstance(node, x.Ask))
    return DialogueError(
        f"the verifier cannot work out what the answers of {host} allow in one of the guards; "
        "ask it under `exists` or `forall`, or in a set whose size or items are tested"
    )
