"""What a protocol talks about, and so which sizes it has and which values are worth trying."""

import operator
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.properties import Property, is_universe
from dialogue.core.protocol import Rules
from dialogue.core.types import Type, Value
from dialogue.referee.state.arguments import by_name
from dialogue.verify.actions import actions
from dialogue.verify.start import Start, agents_needed

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
BOUNDED = ("Int", "Seq", "Term", "Time", "Duration", "Json")  # they have no last value, but take a size


class Vocabulary:
    def __init__(self, rules: Rules, start: Start, properties: Sequence[Property]) -> None:
        self.rules, self.start, self.properties = rules, start, properties
        self.actions = actions(rules, start.participants)
        self.conditions = [e for action in self.actions for e in action.expressions()] + [rules.may_stop]
        self.conditions += [e for each in properties for e in (each.condition, each.premise) if e]
        required = [each.condition for each in rules.requirements] if start.open(rules) else []
        nodes = list(x.walk(*self.conditions, *start.variables.values(), *required))
        self.templates = [each for each in nodes if isinstance(each, x.Op) and each.operator == "list"]
        self.required = required
        columns = [column.type for store in rules.stores.values() for column in store.columns]
        self.types = [local.type for action in self.actions for local in action.locals] + columns
        for each in rules.variables.values():
            given = each.kind == "parameter" and isinstance(start.variables.get(each.name), Const)
            self.types += [each.type] * (not given or isinstance(t.base(each.type), t.Sort))
        binders = [binder.type for each in properties for binder in each.binders]
        self.has_collections = any(map(t.item_of, [*self.types, *binders]))
        self.types += [each.type for each in nodes if is_universe(each)] + binders
        listed = [*columns, *filter(None, map(t.item_of, self.types))]
        self.lists_integers = any(isinstance(t.present(each), t.Ints) for each in listed)
        self.structured = any(
            isinstance(t.present(each), t.SeqOf) or t.base(each) == t.TERM for each in self.types
        )
        self.mentioned: dict[Type, dict[Value, None]] = {}
        constants = [(each.value, each.type) for each in nodes if isinstance(each, Const)]
        for value, type in [*constants, *sorted(start.values(rules), key=repr)]:
            for item in sorted(value or (), key=repr) if t.item_of(type) else [value]:
                if item is not None:
                    kind = t.INT if isinstance(t.base(type), t.Ints) else t.base(type)
                    self.mentioned.setdefault(kind, {})[item] = None

    @cached_property
    def started(self) -> list[tuple[Value, Type]]:
        """The values in the start, with collections taken apart."""
        return [
            (item, t.base(type))
            for value, type in self.start.values(self.rules)
            for item in ((value or ()) if t.item_of(type) else [value])
            if item is not None
        ]

    @cached_property
    def held(self) -> set[Value]:
        """The values that the state may have at the start, which every instance needs."""
        constants = [
            (e.value, e.type) for e in x.walk(*self.start.variables.values()) if isinstance(e, Const)
        ]
        values = [*constants, *self.start.values(self.rules)]
        return {item for value, type in values for item in ((value or ()) if t.item_of(type) else [value])}

    @cached_property
    def sorts(self) -> list[Type]:
        return list(dict.fromkeys(each for each in map(t.base, self.types) if isinstance(each, t.Sort)))

    @cached_property
    def numbers(self) -> set[int]:
        ranges = (each for each in map(t.base, self.types) if isinstance(each, t.Ints))
        ends = (end for each in ranges for end in (each.low, each.high) if end is not None)
        return {0, 1, *self.mentioned.get(t.INT, ()), *ends}

    @cached_property
    def computed_numbers(self) -> set[int]:
        """The numbers, and those that the spec writes as sums or products of them."""
        values = (_computed(each) for each in x.walk(*self.conditions) if isinstance(each.type, t.Ints))
        return self.numbers | {each for each in values if each is not None}

    def smallest(self) -> dict[str, int]:
        """The sizes below which there is nothing to learn."""
        sizes = {str(sort): len(self.mentioned.get(sort, ())) or 1 for sort in self.sorts}
        sizes["Agent"] = max(sizes["Agent"], 1 if self.start.participants else agents_needed(self.rules))
        if t.MOVE in self.sorts:
            sizes["Move"] = len(self.mentioned.get(t.MOVE, ())) + 2
        return sizes

    def read_sizes(self, given: Mapping[str, Any]) -> dict[str, int | range]:
        offered = (t.base(local.type) for each in self.rules.locutions.values() for local in each.locals)
        known = [str(each) for each in (*self.sorts, *offered) if isinstance(each, t.Sort)]
        sizes: dict[str, int | range] = {}
        for name, raw in by_name("sort", given, dict.fromkeys([*known, *BOUNDED])).items():
            text = f"{raw.start}..{raw.stop - 1}" if isinstance(raw, range) else str(raw).strip()
            if name == "Int" and (ends := re.fullmatch(r"(-?\d{1,18})\.\.(-?\d{1,18})", text)):
                sizes[name] = range(int(ends[1]), int(ends[2]) + 1)
            elif re.fullmatch(r"\d{1,18}", text):
                sizes[name] = range(int(text)) if name == "Int" else int(text)
            if not sizes.get(name) or (name != "Int" and int(text) > 1000):
                wanted = "a number from 1, or a range such as -2..5" if name == "Int" else "from 1 to 1,000"
                raise DialogueError(f"the size of {name} is {excerpt(raw)}, but it must be {wanted}")
        for sort in self.sorts:
            named, size = list(self.mentioned.get(sort, ())), sizes.get(str(sort))
            if isinstance(size, int) and size < len(named):
                shown = listed(map(excerpt, named[:5]), "and")
                raise DialogueError(
                    f"{sort} cannot have size {size}: {len(named)} are named already, such as {shown}"
                )
            if sort == t.AGENT and self.start.participants and size not in (None, len(named)):
                raise DialogueError(f"Agent cannot have size {size}: the participants are given")
        return sizes


def _computed(number: x.Expr) -> int | None:
    match number:
        case Const(int(value)):
            return value
        case x.Op("+" | "-" | "*" as sign, (left, right)):
            one, other = _computed(left), _computed(right)
            return None if one is None or other is None else int(ARITHMETIC[sign](one, other))
    return None
