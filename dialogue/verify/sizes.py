"""The instances to search where the user has chosen none."""

from collections.abc import Iterator
from itertools import product

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.properties import is_universe
from dialogue.verify.instance import Instance
from dialogue.verify.vocabulary import Vocabulary

_GROWTH = 3  # values added to the smallest sizes, in all
_FURTHER = 4  # values added after those, to one sort at a time
_LARGEST = 200  # of the spec's numbers that are tried as sizes


def small(vocabulary: Vocabulary) -> Iterator[Instance]:
    """All sizes near the least, smallest first."""
    least = vocabulary.smallest()
    least.pop("Move", None)  # ids are a bound, and grow with the margin
    ranges = (range(_GROWTH + 1 if _may_grow(name, vocabulary) else 1) for name in list(least)[:6])
    extras = [each for each in product(*ranges) if sum(each) <= _GROWTH]
    for extra in sorted(extras, key=lambda each: (sum(each), [-n for n in each])):
        sizes = least | {name: least[name] + n for name, n in zip(least, extra, strict=False)}
        yield Instance(vocabulary, sizes, margin=1 + sum(extra), asked=False)
    for margin in range(2, _GROWTH + 2) if len(extras) == 1 else ():
        yield Instance(vocabulary, least, margin, asked=False)


def large(vocabulary: Vocabulary) -> Iterator[Instance]:
    """More of each sort that can fill the state. A quorum of five needs five agents, or six."""
    least = vocabulary.smallest()
    names = [name for name in _filling(vocabulary) if _may_grow(name, vocabulary)]
    numbers = sorted(n for n in vocabulary.computed_numbers if 1 < n <= _LARGEST)
    wanted = [(name, n + more) for n in numbers for name in names for more in (0, 1, least[name] + 1)]
    wanted += [(name, least[name] + _GROWTH + n) for n in range(1, _FURTHER + 1) for name in names]
    choices = [{name: size} for name, size in dict.fromkeys(wanted) if size > least[name] + _GROWTH]
    choices += [{name: max(least[name], n + 1) for name in names} for n in numbers if names[1:]]
    choices += [{name: n + 1} for n in numbers for name in _bounds_on_collections(vocabulary)]
    return (Instance(vocabulary, least | each, asked=False) for each in choices)


def _may_grow(name: str, vocabulary: Vocabulary) -> bool:
    return not (name == "Agent" and vocabulary.start.participants)


def _offered(vocabulary: Vocabulary) -> list[t.Type]:
    """The types of the collections that a move may have."""
    types = (local.type for action in vocabulary.actions for local in action.locals)
    return [t.present(each) for each in types if t.item_of(each)]


def _bounds_on_collections(vocabulary: Vocabulary) -> list[str]:
    """The bounds that keep a move's sequences, or its sets of terms, small."""
    names = []
    for type in _offered(vocabulary):
        if isinstance(type, t.SeqOf):
            names.append("Seq")
        elif t.item_of(type) == t.TERM:
            names.append("Term")
    return list(dict.fromkeys(names))


def _filling(vocabulary: Vocabulary) -> list[str]:
    """The sorts of which the state or a move can hold any number; first those that are counted."""
    rules, nodes = vocabulary.rules, list(x.walk(*vocabulary.conditions))
    read = x.reads(*vocabulary.conditions)
    counted = [each.type for node in nodes if isinstance(node, x.Count | x.Collect) for each in node.binders]
    columns = [each.type for store in rules.stores.values() if store.name in read for each in store.columns]
    collections = [
        each.type for each in rules.variables.values() if each.name in read and t.item_of(each.type)
    ]
    universes = [node.type for node in nodes if is_universe(node)]
    types = map(t.base, [*counted, *columns, *collections, *universes, *_offered(vocabulary)])
    return list(dict.fromkeys(str(each) for each in types if each in vocabulary.sorts))
