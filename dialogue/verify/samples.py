"""A few telling values of the types that have too many to try: those at and around what the spec mentions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, product
from string import ascii_lowercase

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Op
from dialogue.core.terms import Term, parts
from dialogue.core.times import SECOND
from dialogue.core.types import Type, Value
from dialogue.verify.vocabulary import Vocabulary

_NOON = 946_728_000 * SECOND  # 2000-01-01T12:00:00Z
_FILLINGS = 16  # of one pattern or template
_Path = tuple[int, ...]


def names(sort: Type, taken: Iterable[str], wanted: int) -> list[str]:
    """Agents are a, b, c and claims p, q, r, as in the papers."""
    letters = {"Agent": ascii_lowercase[:8], "Claim": "pqrstuvw", "Term": "pqrstuvw"}.get(str(sort), "")
    stem = "m" if sort == t.MOVE else str(sort).lower()
    fresh = (letters[n] if n < len(letters) else f"{stem}{n + 1}" for n in count())
    taken = set(taken)
    return list(islice((name for name in fresh if name not in taken), max(0, wanted)))


def around(numbers: Iterable[int], margin: int) -> list[int]:
    near = {number + step for number in numbers for step in range(-margin, margin + 1)}
    return sorted(near, key=lambda number: (number < 0, abs(number)))


def durations(mentioned: Iterable[int], margin: int) -> list[int]:
    spans = {0, *mentioned}
    return sorted(spans | {max(spans) + step * SECOND for step in range(1, margin + 1)})


def times(mentioned: Iterable[int], spans: Sequence[int]) -> list[int]:
    instants = set(mentioned)
    return sorted(
        {*(each - SECOND for each in instants), *(a + b for a in instants or [_NOON] for b in spans)}
    )


def terms(vocabulary: Vocabulary, atoms: int) -> list[Term]:
    """Some atoms, the terms that are mentioned, and each pattern and template filled; and all their parts."""
    mentioned, held = list(vocabulary.mentioned.get(t.TERM, ())), vocabulary.held
    leaves = names(t.TERM, (each for each in mentioned if isinstance(each, str)), atoms)
    patterns = (shape for each in (*vocabulary.conditions, *vocabulary.required) for shape in _shapes(each))
    filled = [term for shape in patterns for term in islice(_filled(shape, (), leaves), _FILLINGS)]
    parameters = {
        name: value.value
        for name, value in vocabulary.start.variables.items()
        if isinstance(value, Const) and value.value is not None
        if vocabulary.rules.variables[name].kind == "parameter" and t.present(value.type) == t.TERM
    }
    for template in vocabulary.templates:
        filled += islice(_built(template, leaves, parameters), _FILLINGS)
    found = dict.fromkeys(part for term in (*leaves, *mentioned, *filled) for part in parts(term))
    # A word that only heads lists is an operator. As a term of its own, it would be just one more atom.
    lists = [each for each in found if isinstance(each, tuple)]
    operands = {*leaves, *held, *(part for each in lists for part in each[1:])}
    operators = {each[0] for each in lists if each and isinstance(each[0], str)} - operands
    return [each for each in found if each not in operators]


def _built(template: Expr, leaves: Sequence[Term], parameters: dict[str, Term]) -> Iterator[Term]:
    """Each gap is filled with an atom, or with a parameter's value."""
    match template:
        case Const(value):
            yield value
        case x.Var(name) if name in parameters:
            yield parameters[name]
        case Op("list", items):
            yield from product(*(islice(_built(each, leaves, parameters), _FILLINGS) for each in items))
        case _:
            yield from dict.fromkeys([*leaves, *parameters.values()])


def _shapes(condition: Expr) -> Iterator[dict[_Path, Value]]:
    """For each term that is tested: by place in it, the number of parts or the very term."""
    for node in x.walk(condition):
        if isinstance(node, x.And | x.Or):
            shapes: dict[Expr, dict[_Path, Value]] = {}
            for test in node.args:
                match test.operand if isinstance(test, x.Not) else test:
                    case Op("==", (Op("arity", (part,)), Const(value))) | Op(
                        "==", (Op("part") as part, Const(value))
                    ):
                        root, path = _place(part)
                        shapes.setdefault(root, {}).setdefault(path, value)
            yield from shapes.values()


def _place(part: Expr) -> tuple[Expr, _Path]:
    match part:
        case Op("part", (whole, Const(place))):
            root, path = _place(whole)
            return root, (*path, place)
    return part, ()


def _filled(shape: dict[_Path, Value], path: _Path, leaves: Sequence[Term]) -> Iterator[Term]:
    known = shape.get(path, -1)
    if not isinstance(known, int):
        yield known
    elif known < 0:
        yield from leaves
    else:
        yield from product(*(islice(_filled(shape, (*path, n), leaves), _FILLINGS) for n in range(known)))
