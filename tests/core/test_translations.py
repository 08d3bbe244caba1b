"""Every operator and every kind of type, through every translation of the core.

A new operator needs cases in OPERATORS, and a new type needs an example in TYPES. The name of each test
that then fails says which translation lacks it.
"""

from functools import partial
from itertools import product
from typing import NamedTuple, get_args

import jsonschema
import pytest
from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.protocol import Variable
from dialogue.core.values import json_schema, plain, reader, spelling
from tests.core import back_ends
from tests.helpers import spec


class Cases(NamedTuple):
    """The types of the arguments and of the result, and then rows of such values."""

    types: tuple
    rows: list


NUMBER, SMALL = t.Ints(-3, 3), t.Ints(0, 2)
SET, SEQ, ITEM = t.SetOf(SMALL), t.SeqOf(SMALL), t.Maybe(SMALL)
NOT_P = ("not", "p")


def s(*items):
    return frozenset(items)


OPERATORS = {
    "==": [Cases((ITEM, ITEM, t.BOOL), [(1, 1, True), (1, 2, False), (None, 0, False), (None, None, True)])],
    "<": [
        Cases((NUMBER, NUMBER, t.BOOL), [(-1, 2, True), (2, 2, False), (3, 2, False)]),
        Cases((t.TIME, t.TIME, t.BOOL), [(1, 2, True), (2, 2, False)]),
    ],
    "<=": [
        Cases((NUMBER, NUMBER, t.BOOL), [(-1, 2, True), (2, 2, True), (3, 2, False)]),
        Cases((t.DURATION, t.DURATION, t.BOOL), [(2, 2, True), (3, 2, False)]),
    ],
    "+": [
        Cases((t.Maybe(NUMBER), NUMBER, t.INT), [(2, 3, 5), (-3, 1, -2), (None, 1, 1)]),
        Cases((t.TIME, t.DURATION, t.TIME), [(5, 2, 7)]),
    ],
    "-": [
        Cases((NUMBER, NUMBER, t.INT), [(2, 3, -1), (3, -2, 5)]),
        Cases((t.TIME, t.TIME, t.DURATION), [(5, 2, 3)]),
    ],
    "*": [Cases((NUMBER, NUMBER, t.INT), [(2, 3, 6), (-3, 3, -9), (0, 2, 0)])],
    "set": [Cases((SMALL, SMALL, SET), [(2, 1, s(1, 2)), (1, 1, s(1))])],
    "seq": [Cases((SMALL, SMALL, SEQ), [(2, 1, (2, 1)), (1, 2, (1, 2)), (1, 1, (1, 1))])],
    "in": [
        Cases((ITEM, SET, t.BOOL), [(1, s(1, 2), True), (0, s(1, 2), False), (None, s(0), False)]),
        Cases((SMALL, SEQ, t.BOOL), [(1, (2, 1), True), (0, (2, 1), False)]),
    ],
    "size": [
        Cases((SET, t.INT), [(s(), 0), (s(0, 2), 2)]),
        Cases((SEQ, t.INT), [((), 0), ((1, 1), 2)]),
    ],
    "union": [Cases((SET, SET, SET), [(s(0, 1), s(1, 2), s(0, 1, 2)), (s(), s(1), s(1))])],
    "minus": [Cases((SET, SET, SET), [(s(0, 1), s(1, 2), s(0)), (s(), s(1), s())])],
    "concat": [Cases((SEQ, SEQ, SEQ), [((2, 0), (1,), (2, 0, 1)), ((), (1,), (1,))])],
    "front": [Cases((SEQ, SEQ), [((2, 1), (2,)), ((), ())])],
    "rest": [Cases((SEQ, SEQ), [((2, 1), (1,)), ((), ())])],
    "first": [Cases((SEQ, ITEM), [((2, 1), 2), ((0, 1), 0), ((), None)])],
    "last": [Cases((SEQ, ITEM), [((2, 1), 1), ((1, 2), 2), ((), None)])],
    "min": [
        Cases((SET, ITEM), [(s(1, 2), 1), (s(), None)]),
        Cases((SEQ, ITEM), [((2, 1), 1), ((0, 1), 0)]),
    ],
    "max": [
        Cases((SET, ITEM), [(s(1, 2), 2), (s(), None)]),
        Cases((SEQ, ITEM), [((2, 1), 2), ((0, 1), 1)]),
    ],
    "only": [Cases((SET, ITEM), [(s(2), 2), (s(1, 2), None), (s(), None)])],
    "list": [Cases((t.TERM, t.TERM, t.TERM), [("not", "p", NOT_P), ("p", "not", ("p", "not"))])],
    "arity": [Cases((t.TERM, t.INT), [(NOT_P, 2), ("p", -1), ((), 0)])],
    "part": [Cases((t.TERM, t.Ints(1, 1), t.TERM), [(NOT_P, 1, "p"), (("p", NOT_P), 1, NOT_P)])],
}

TYPES = {
    t.Sort: t.TEXT,
    t.Enum: t.Enum("Sign", ("+", "-")),
    t.Ints: NUMBER,
    t.Bool: t.BOOL,
    t.Time: t.TIME,
    t.Duration: t.DURATION,
    t.Term: t.TERM,
    t.Json: t.JSON,
    t.Nothing: t.SetOf(t.NOTHING),  # it has no value of its own
    t.SetOf: SET,
    t.SeqOf: SEQ,
    t.Maybe: t.Maybe(SET),
}


def samples(type):
    """As JSON data. Those of a scalar come from the product's table."""
    match type:
        case t.Maybe(item):
            return [None, *samples(item)[:2]]
        case t.SetOf(item) | t.SeqOf(item):
            return [[], *([each] for each in samples(item)[:2])]
    return list(spelling(type).samples)


def example(kind):
    assert kind in TYPES, f"TYPES needs an example of {kind.__name__}"
    return TYPES[kind]


class Questions:
    """Conditions on variables that keep their starting values, each with the answer that it should have."""

    def __init__(self):
        self.variables = {}
        self.conditions = []
        self.answers = {}

    def variable(self, value, type):
        if isinstance(type, t.Ints) and type.low == type.high == value:  # the place of a part is a constant
            return x.Const(value, type)
        name = f"v{len(self.variables)}"
        self.variables[name] = Variable(name, type, x.Const(value, type))
        return x.Var(name, type)

    def ask(self, words, left, right, answer):
        self.conditions.append(x.Op("==", (left, right), t.BOOL))
        self.answers[f"{len(self.answers) + 1}: {words}"] = answer

    def put_to(self, back_end):
        rules = replace(spec("locution wait").rules, variables=self.variables)
        found = back_end(back_ends.Subject(rules, self.conditions))
        assert dict(zip(self.answers, found, strict=True)) == self.answers


@pytest.fixture(params=["oracle", "referee", "explicit", "symbolic", "promela", "proof", "unbounded"])
def back_end(request, tmp_path):
    if request.param == "promela":
        return partial(back_ends.spin, folder=tmp_path)
    return getattr(back_ends, request.param)


@pytest.mark.parametrize("operator", get_args(x.Operator))
def test_each_back_end_gives_each_operator_its_values(back_end, operator):
    assert operator in OPERATORS, f"OPERATORS needs cases of {operator}"
    questions = Questions()
    for (*types, result_type), rows in OPERATORS[operator]:
        results = list(dict.fromkeys(row[-1] for row in rows))
        for *values, result in rows:
            applied = x.Op(operator, tuple(map(questions.variable, values, types)), result_type)
            others = [each for each in results if each != result]
            for value in [result, *others[:1]]:
                words = f"{operator} of {values} is {value}"
                questions.ask(words, applied, x.Const(value, result_type), value == result)
    questions.put_to(back_end)


@pytest.mark.parametrize("kind", get_args(t.Type), ids=lambda kind: kind.__name__)
def test_each_back_end_tells_the_values_of_each_type_apart(back_end, kind):
    type = example(kind)
    questions = Questions()
    values = [reader(type)(each) for each in samples(type)]
    variables = {value: questions.variable(value, type) for value in values}
    for one, other in product(values, repeat=2):
        questions.ask(f"{one} is {other}", variables[one], x.Const(other, type), one == other)
    questions.put_to(back_end)


@pytest.mark.parametrize("kind", get_args(t.Type), ids=lambda kind: kind.__name__)
def test_samples_are_written_as_they_were_read_and_fit_their_schema(kind):
    type = example(kind)
    assert samples(type)
    for sample in samples(type):
        assert plain(reader(type)(sample), type) == sample
        if sample is not None:  # a move leaves such a field out
            jsonschema.validate(sample, json_schema(type))
