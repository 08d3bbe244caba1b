"""Plays the real referee, with given agents and values of each sort, and with no other bounds."""

from collections import defaultdict
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, product
from math import prod

import dialogue
from dialogue.core import expressions as ex
from dialogue.core import types as t
from dialogue.core.values import plain, reader
from tests.oracle.far_values import FarValues, constants, is_named, is_too_large, items
from tests.oracle.interpreter import State
from tests.oracle.worlds import World, held

MOST_FILLINGS = 200  # of one legal move's holes, for them all to be tried


class ScriptedHost:
    """Gives the answers of its script in order, and then says no."""

    def __init__(self):
        self.follow(())

    def follow(self, script):
        self.script, self.asked = script, 0

    def __call__(self, *data):
        self.asked += 1
        return self.asked <= len(self.script) and self.script[self.asked - 1]


def merged(setting, more):
    return setting | {name: setting.get(name, {}) | more.get(name, {}) for name in ("parameters", "facts")}


def named_in(rules, setting, trace=()):
    """By sort, the values that the spec, the setting and the moves name."""
    written = [(raw, t.AGENT) for raw in setting.get("roles", {}).values()]
    written += [(raw, rules.variables[name].type) for name, raw in setting.get("parameters", {}).items()]
    for name, rows in setting.get("facts", {}).items():
        types = [column.type for column in rules.stores[name].columns]
        written += [pair for row in rows for pair in zip(row, types, strict=True)]
    for move in trace:
        for local in rules.locutions[move["locution"]].locals:
            raw = move.get(local.name)
            is_list = local.name == "to" and isinstance(raw, list)
            written.append((raw, t.SetOf(t.base(local.type)) if is_list else local.type))
    read = [pair for raw, type in written if raw is not None for pair in items(reader(type)(raw), type)]
    named = defaultdict(set)
    for value, type in [*constants(rules), *read]:
        if is_named(type):
            named[type.name].add(value)
    return named


class Game(World):
    """One spec with finitely many values of each sort: those that are `named`, and others up to `sizes`.

    The plain interpreter, which this extends, only evaluates properties and says which moves are sure.
    """

    def __init__(self, protocol, text, setting, named, sizes, random):
        super().__init__(protocol.rules, None, setting)
        self.protocol, self.named, self.sizes, self.random = protocol, named, sizes, random
        self.far = FarValues(random, text, self.rules, self.values)
        self.host = ScriptedHost()
        self.guard_values = [
            node
            for locution in self.rules.locutions.values()
            for node in ex.walk(*(guard.condition for guard in locution.guards))
            if isinstance(node, ex.Op | ex.Count) and node.type != t.BOOL
            if not ex.free(node) and not ex.asks_host(node)
        ]

    def values(self, type):
        if type == t.AGENT and self.participants:
            return list(self.participants)
        named = sorted(self.named.get(type.name, ()))
        others = (name for n in count() if (name := f"{type.name.lower()}{n}") not in named)
        return named + list(islice(others, max(0, self.sizes.get(type.name, 1) - len(named))))

    def all_values(self, type):
        """Every value of the type, or None if there are too many."""
        if is_named(t.present(type)):
            return self.values(t.present(type)) + [None] * isinstance(type, t.Maybe)
        return t.values_of(type, 12)

    def open_setting(self):
        """The setting, with far values for what it leaves open. It may break a requirement."""
        parameters, facts, near = {}, {}, []

        def draw(type):
            value = self.far.draw(type, near)
            near.extend(items(value, type))
            return plain(value, type)

        for name, each in self.rules.variables.items():
            if each.kind == "parameter" and each.start is None:
                parameters[name] = draw(each.type)
        for name, store in self.rules.stores.items():
            if store.kind == "fact":
                rows = 0 if "facts" in self.setting else self.random.choice([0, 1, 1, 2, 3, 6, 12])
                facts[name] = [[draw(column.type) for column in store.columns] for _ in range(rows)]
        return self.setting | merged({"parameters": parameters, "facts": facts}, self.setting)

    def start(self, setting):
        hosts = dict.fromkeys(self.rules.hosts, self.host)
        return Position(self, self.protocol.referee(**{"hosts": hosts} | setting), setting)

    def some_start(self):
        """None if no setting is found that meets the requirements."""
        for _ in range(40):
            try:
                return self.start(self.open_setting())
            except dialogue.DialogueError:
                continue
        return None


@dataclass
class Position:
    """A referee that is never moved again, and the dialogue that led to it."""

    game: Game
    referee: dialogue.Referee
    setting: dict
    trace: tuple = ()

    def __str__(self):
        setting = {name: value for name, value in self.setting.items() if value and name != "hosts"}
        return "\n  ".join(map(str, [f"with {self.game.sizes} and {setting}, after", *self.trace]))

    @cached_property
    def state(self):
        rules, saved = self.game.rules, self.referee.snapshot()
        variables = {name: reader(v.type)(saved["variables"][name]) for name, v in rules.variables.items()}
        stores = {
            name: frozenset(
                tuple(reader(column.type)(raw) for column, raw in zip(store.columns, row, strict=True))
                for row in saved["stores"].get(name, ())
            )
            for name, store in rules.stores.items()
        }
        return State(variables, stores)

    @cached_property
    def held(self):
        found = held(self.game.rules, self.state)
        return [(value, type) for value, type in found if value is not None and not t.item_of(type)]

    @cached_property
    def near(self):
        """The values in the state, and those that guards work out from it."""
        worked = [pair for node in self.game.guard_values for pair in items(self.value(node), node.type)]
        return [pair for pair in self.held + worked if not is_too_large(*pair)]

    @property
    def is_too_large(self):
        """Whether playing on might run into the referee's own limits, which verdicts set aside."""
        return len(self.held) > 400 or any(is_too_large(*pair) for pair in self.held)

    @property
    def may_stop(self):
        return self.referee.status != "unfinished"

    def value(self, expr, env=None):
        return self.game.value(expr, self.state, env or {})

    def after(self, move):
        """Where the move leads, if some answers of the host allow it; or else None."""
        host, scripts, referee = self.game.host, [()], copy(self.referee)
        for _ in range(300):
            host.follow(scripts.pop())
            if referee.submit(move).ok:
                return Position(self.game, referee, self.setting, (*self.trace, move))
            scripts += [(*host.script, *[False] * n, True) for n in range(host.asked - len(host.script))]
            if not scripts:
                break
        return None

    def is_sure(self, move):
        """Whether a move that may happen is legal whatever the host answers, and however late."""
        game = self.game
        if not game.rules.hosts and move["locution"] not in game.timed:
            return True
        spelt = game.spelt_out(self.state, move)
        return bool(spelt) and game.judge(self.state, spelt)[1]

    # The referee's list of legal moves has all the sure ones, so it can show that there are no others.

    @cached_property
    def listed(self):
        self.game.host.follow(())
        return sorted(self.referee.legal_moves(), key=repr)

    def fillings(self, listed):
        """Every way to fill a listed move's holes, or None if there are too many."""
        options = {}
        for name, hole in listed.holes.items():
            values = hole.get("among") or self.game.all_values(t.present(hole.type))
            if values is None:
                return None
            options[name] = [value for value in [*values, None] if hole.admits(value)]
        if prod(map(len, options.values())) > MOST_FILLINGS:
            return None
        return [listed | dict(zip(options, row, strict=True)) for row in product(*options.values())]

    @cached_property
    def perhaps_able(self):
        """Pairs of agent and locution, among which are all that have a sure move."""
        able = set()
        for listed in self.listed:
            name, speaker = listed["locution"], listed["speaker"]
            if (moves := self.fillings(listed)) is not None:
                able |= {(m["speaker"], name) for m in moves if self.referee.check(m).ok}
            elif "speaker" in listed.holes:
                able |= {(agent, name) for agent in self.game.values(t.AGENT) if speaker.admits(agent)}
            else:
                able.add((speaker, name))
        return able

    # Random moves

    def some_move(self, name):
        """A move of this locution that need not be legal. Most are drawn from the referee's list."""
        game, random = self.game, self.game.random
        listed = [each for each in self.listed if each["locution"] == name]
        pattern = random.choice(listed) if listed and random.random() < 0.85 else None
        move = {"locution": name}
        for local in game.rules.locutions[name].locals:
            if pattern is None:
                move[local.name] = self.some_value(local.type)
            elif local.name in pattern.holes:
                move[local.name] = self.some_filling(pattern[local.name], local.type)
            else:
                move[local.name] = pattern.get(local.name)
        return {field: value for field, value in move.items() if value is not None}

    def some_value(self, type):
        return plain(self.game.far.draw(type, self.near), type)

    def some_filling(self, hole, type):
        if isinstance(t.present(type), t.Ints) and "among" not in hole and "optional" not in hole:
            type = t.Ints(hole.get("min"), hole.get("max"))
        for _ in range(6):
            if hole.admits(value := self.some_value(type)):
                return value
        if "among" in hole and not is_named(t.base(type)):
            return self.game.random.choice(hole["among"])
        return value

    def some_steps(self, weights, tries):
        """Yields the positions after random legal moves, whose locutions are drawn by weight."""
        listed = {each["locution"] for each in self.listed}
        chances = [weight * (1 if name in listed else 0.02) for name, weight in weights.items()]
        for name in self.game.random.choices(list(weights), chances, k=tries):
            if following := self.after(self.some_move(name)):
                yield following

    def sure_steps(self, tries=150):
        steps = self.some_steps(dict.fromkeys(self.game.rules.locutions, 1), tries)
        return (step for step in steps if self.is_sure(step.trace[-1]))

    def play(self, length, only_sure=False):
        """The positions of a random dialogue from here. Each favours some locutions, so as to go far."""
        weights = {name: self.game.random.choice([1, 1, 5, 40]) for name in self.game.rules.locutions}
        positions = [self]
        while len(positions) <= length and not (last := positions[-1]).is_too_large:
            steps = last.some_steps(weights, 30)
            step = next((each for each in steps if not only_sure or last.is_sure(each.trace[-1])), None)
            if step is None or step.is_too_large:
                break
            positions.append(step)
        return positions
