"""A model from plain data or a JSON file. One that exists meets the frame conditions."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from os import PathLike
from typing import Any, Self

from dialogue.core import files
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.limits import MODEL_SIZE
from dialogue.core.names import listed, nearest
from dialogue.core.notation import shortened
from dialogue.core.terms import Term, quoted, read_term, text_of, write_term
from dialogue.logic import frames
from dialogue.logic.formulas import MODALITIES, SPELLINGS, formula, split
from dialogue.logic.frames import Neighbourhoods, Table, Worlds

_PARTS = ("worlds", "atoms", "agents")

_LISTS = (list, tuple, set, frozenset, range)


class Model:
    """The arguments are the parts of the JSON format, which docs/logic.md describes."""

    def __init__(
        self,
        worlds: Collection[str | int],
        atoms: Mapping[Any, Collection[str | int]] | None = None,
        agents: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.worlds = tuple(map(_name, _list(worlds, "worlds")))
        self._numbers = {name: number for number, name in enumerate(self.worlds)}
        if not self.worlds:
            raise DialogueError("a model needs at least one world")
        if len(self._numbers) < len(self.worlds):
            raise DialogueError(f"the world {Counter(self.worlds).most_common(1)[0][0]} is listed twice")
        self.atoms: dict[Term, Worlds] = {}
        self.agents: list[str] = []
        self.relations: dict[tuple[str, str], Table[Worlds]] = {}
        self.neighbourhoods: dict[str, Table[Neighbourhoods]] = {}
        for key, where in _object({} if atoms is None else atoms, "atoms").items():
            if (atom := _atom(key)) in self.atoms:
                raise DialogueError(f"the atom {shortened(write_term(atom))} is given twice")
            self.atoms[atom] = self._set(where, f"the atom {shortened(write_term(atom))}")
        agents = _object({} if agents is None else agents, "agents")
        if len(agents) * len(self.worlds) > MODEL_SIZE:
            raise DialogueError(f"a model's worlds times its agents may be at most {MODEL_SIZE:,}")
        for name, parts in agents.items():
            self._add_agent(split(formula(("Bel", quoted(str(name)), "true")))[1], parts)

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Also takes the whole answer of `dialogue logic valid --json`."""
        data = _object(data, "a model")
        data = _object(data.get("countermodel", data), "a model")
        if data.get("format", 1) != 1:
            raise DialogueError(f"this version reads format 1, not {data['format']}")
        for key in (key for key in data if key not in (*_PARTS, "format")):
            raise DialogueError(f"a model has {listed(_PARTS, 'and')}, but no {key}")
        return cls(data.get("worlds", ()), data.get("atoms"), data.get("agents"))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            data = files.read_json(path, json.JSONDecoder(object_pairs_hook=_unique))
        except files.WrongEncoding:
            raise DialogueError(f"{path}: this is not UTF-8 or UTF-16 text") from None
        try:
            return cls.from_json(data)
        except (ValueError, RecursionError):
            raise DialogueError(f"{path}: a value is too long, or nested too deeply") from None
        except DialogueError as error:
            raise DialogueError(f"{path}: {error}") from None

    def to_json(self) -> dict[str, Any]:
        agents: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        for (operator, agent), sees in self.relations.items():
            seen = [self.names(each) for each in sees.distinct]
            rows = zip(self.worlds, sees.places, strict=True)
            agents[agent][operator] = {name: seen[place] for name, place in rows if seen[place]}
        for agent, does in self.neighbourhoods.items():
            agents[agent]["Does"] = {}
            for world, name in enumerate(self.worlds):
                if sets := [self.names(each) for each in sorted(does[world].sets, key=sorted)]:
                    agents[agent]["Does"][name] = {"intersections": sets} if does[world].generate else sets
        atoms = {write_term(atom): self.names(where) for atom, where in self.atoms.items()}
        return {"worlds": list(self.worlds), "atoms": atoms, "agents": agents}

    def names(self, worlds: Iterable[int]) -> list[str]:
        return [self.worlds[world] for world in sorted(worlds)]

    def number(self, world: object, context: str = "") -> int:
        if (name := _name(world)) not in self._numbers:
            near = "".join(f"; did you mean {each}?" for each in nearest(name, self.worlds[:1000])[:1])
            raise DialogueError(f"{context and context + ': '}the model has no world {name}{near}")
        return self._numbers[name]

    def _add_agent(self, agent: str, parts: object) -> None:
        if agent in self.agents:
            raise DialogueError(f"the agent {agent} is given twice")
        self.agents.append(agent)
        for key, data in _object(parts, f"the agent {agent}").items():
            if (operator := SPELLINGS.get(str(key).lower(), "")) not in MODALITIES:
                raise DialogueError(f"the agent {agent} may have {listed(MODALITIES, 'and')}, but no {key}")
            what = f"{operator} of {agent}"
            if agent in self.neighbourhoods if operator == "Does" else (operator, agent) in self.relations:
                raise DialogueError(f"{what} is given twice")
            if operator == "Does":
                does = self.neighbourhoods[agent] = self._neighbourhoods(data, what)
                breach = frames.neighbourhood_breach(does, self.worlds)
            else:
                sees = self.relations[operator, agent] = self._relation(data, what)
                breach = frames.relation_breach(operator, sees, self.worlds)
            if breach:
                raise DialogueError(f"{what} {breach}")

    def _relation(self, data: object, what: str) -> Table[Worlds]:
        sees: list[Worlds | None] = [None] * len(self.worlds)
        # A list that many worlds share is read once, and equal sets are one object, quick to compare.
        read: dict[int, Worlds] = {}
        sets: dict[Worlds, Worlds] = {}
        rows = _rows(data, what)
        for source, targets in rows:
            if id(targets) not in read:
                seen = self._set(targets, what)
                read[id(targets)] = sets.setdefault(seen, seen)
            if sees[world := self.number(source, what)] is not None:
                raise DialogueError(f"{what}: what {source} sees is given twice")
            sees[world] = read[id(targets)]
        return Table(seen or frozenset() for seen in sees)

    def _neighbourhoods(self, data: object, what: str) -> Table[Neighbourhoods]:
        does = [Neighbourhoods()] * len(self.worlds)
        read: dict[int, Neighbourhoods] = {}
        rows = _rows(data, what)
        for source, given in rows:
            if id(given) not in read:
                generate = isinstance(given, dict) and list(given) == ["intersections"]
                lists = _list(given["intersections"] if generate else given, what)
                sets = frozenset(self._set(each, f"a neighbourhood in {what}") for each in lists)
                read[id(given)] = Neighbourhoods(sets, generate)
            if does[world := self.number(source, what)].sets:
                raise DialogueError(f"{what}: the neighbourhoods of {source} are given twice")
            does[world] = read[id(given)]
        return Table(does)

    def _set(self, names: object, what: str) -> Worlds:
        worlds = _list(names, what)
        with suppress(KeyError, TypeError):
            return frozenset(map(self._numbers.__getitem__, worlds))
        return frozenset(self.number(name, what) for name in worlds)


def _rows(data: object, what: str) -> list[tuple[Any, Any]]:
    if isinstance(data, Mapping):
        return list(data.items())
    if isinstance(data, list) and all(isinstance(g, dict) and set(g) == {"from", "to"} for g in data):
        return [(source, group["to"]) for group in data for source in _list(group["from"], what)]
    raise DialogueError(
        f'{what} must be {{WORLD: [...], ...}} or [{{"from": [WORLD, ...], "to": [...]}}, ...]'
    )


def _atom(key: Term) -> Term:
    """A key of several words stands for the string."""
    try:
        term = read_term(key) if isinstance(key, str) else key
    except BadValue:
        term = quoted(text_of(key))
    atom = formula(term, lenient=True)
    if split(atom)[0] or atom in ("true", "false"):
        raise DialogueError(
            f"{shortened(write_term(atom))} is not an atom, so a model cannot say where it holds"
        )
    return atom


def _name(world: object) -> str:
    if isinstance(world, bool) or not isinstance(world, str | int):
        raise DialogueError(f"a world is named by a string or an integer, not {world!r:.60}")
    return str(world)


def _list(value: object, what: str) -> Collection[Any]:
    if not isinstance(value, _LISTS):
        raise DialogueError(f"{what} needs a list, not {value!r:.60}")
    return value


def _object(value: object, what: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise DialogueError(f"{what} must be a JSON object, not {value!r:.60}")
    return value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise DialogueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]} is given twice")
    return found
