"""Agents and referee as one protocol, so that the verifier needs nothing new to search it.

Each place of the machine becomes a store of the agents who are there. Each decision, and each rule that
utters nothing, becomes a silent locution. An utterance must have been decided, and moves its hearers.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.mechanisms import OTHERS, Machine, Place
from dialogue.core.names import listed
from dialogue.core.options import option
from dialogue.core.properties import Claims, Fairness
from dialogue.core.protocol import SPEAKER, Change, Guard, Locution, Parameter, Rules, Store
from dialogue.referee import restoring
from dialogue.referee.program import Program
from dialogue.verify.actions import actions
from dialogue.verify.instance import Instance
from dialogue.verify.start import Start, from_referee
from dialogue.verify.vocabulary import Vocabulary

DECIDED = "mechanism"  # the last guard of each locution


def with_agents(
    program: Program, start: Start, sizes: Mapping[str, Any]
) -> tuple[Program, Start, dict[str, Any]]:
    """The agents have to be known, so this is always one instance."""
    rules, machine = program.rules, program.rules.machine
    if machine is None:
        raise DialogueError(f"{rules.name} declares no mechanisms, so leave out {option('agents')}")
    if lacking := start.open(rules):
        remedy = f"give {option('set')} or {option('facts')}"
        raise DialogueError(f"{option('agents')} needs a value for {listed(lacking, 'and')}: {remedy}")
    vocabulary = Vocabulary(rules, start, rules.claims.properties)
    instance = Instance(vocabulary, vocabulary.read_sizes(sizes))
    agents = start.participants or instance.values(t.AGENT)
    whole = Program(_Composition(rules, machine, agents).rules())
    snapshot: dict[str, Any] = start.referee(program, {}).snapshot() | {"participants": list(agents)}
    snapshot["stores"] |= {_store(place): [] for place in machine.slots}
    snapshot["stores"][_store(machine.start)] = [[agent] for agent in agents]
    referee = restoring.restore(whole, snapshot, None, without_hosts=True)
    return whole, from_referee(referee), {"Agent": instance.sizes["Agent"], **sizes}


def without_agents(claims: Claims, rules: Rules) -> Claims:
    """Leaves out what is said of mechanisms."""
    said = rules.locutions.keys()
    properties = (p for p in claims.properties if all(said >= set(each.locutions) for each in p.fairness))
    known = {name: names & said for name, names in claims.known.items() if names & said}
    return Claims(
        tuple(properties), {name: frozenset(names) for name, names in known.items()}, claims.measures
    )


def spoken(rules: Rules, name: str) -> Expr:
    """When the referee alone would allow the move."""
    locution = rules.locutions[name]
    (action,) = actions(replace(rules, locutions={"": replace(locution, guards=locution.guards[:-1])}), None)
    return action.possible


def undecided(rules: Rules) -> Expr:
    """No agent is about to speak."""
    places = rules.machine.slots if rules.machine else ()
    uttering = (place for place in places if place.output and place.output.kind == "utter")
    return x.all_of(*(x.negate(rules.stores[_store(place)].has_rows) for place in uttering))


def _store(place: Place) -> str:
    return f"at {place}"  # the space keeps it apart from the spec's own names


class _Composition:
    def __init__(self, rules: Rules, machine: Machine, agents: Sequence[str]) -> None:
        self.spoken, self.machine, self.agents = rules, machine, agents
        self.steps: dict[str, list[str]] = {name: [] for name in machine.mechanisms}
        self.outputs: dict[str, list[Fairness]] = {name: [] for name in machine.mechanisms}

    def rules(self) -> Rules:
        rules, machine = self.spoken, self.machine
        stores = {_store(p): Store(_store(p), (SPEAKER, *slots)) for p, slots in machine.slots.items()}
        locutions = [*map(self._utterance, rules.locutions.values())]
        locutions += [step for place in machine.slots if place.output for step in self._silent(place)]
        named = {each.name: each for each in locutions}
        return replace(
            rules, stores=rules.stores | stores, locutions=named, claims=self._claims(tuple(named))
        )

    def _claims(self, steps: tuple[str, ...]) -> Claims:
        """Every agent keeps running. Fairness for a mechanism is fairness for each of its outputs."""
        claims, running = self.spoken.claims, Fairness(False, steps, together=True)
        properties = []
        for claim in claims.properties:
            fairness = [running]
            for each in claim.fairness:
                fairness.append(
                    Fairness(each.strong, tuple(n for n in each.locutions if n not in self.outputs))
                )
                outputs = (output for name in each.locutions for output in self.outputs.get(name, ()))
                fairness += (replace(output, strong=each.strong) for output in outputs)
            properties.append(replace(claim, fairness=tuple(fairness)))
        known = {
            name: frozenset(step for each in names for step in self.steps.get(each, [each]))
            for name, names in claims.known.items()
        }
        return Claims(tuple(properties), known)

    def _silent(self, place: Place) -> Iterator[Locution]:
        """The decision that leads to the place, and the step that leaves it without a word."""
        machine, output, deciding = self.machine, place.output, Place(place.mechanism)
        assert output
        legal: Expr = x.TRUE
        if output.kind == "utter":
            legal = x.all_of(*(guard.condition for guard in self.spoken.locutions[output.name].guards))
        yield self._step(str(place), deciding, legal, place)
        about = machine.slots[deciding if output.kind == "utter" else place]
        self.outputs[place.mechanism].append(
            Fairness(False, (str(place),), tuple(each.name for each in about))
        )
        if output.kind == "utter":
            fallback = Place(place.mechanism, machine.mechanisms[place.mechanism].fallback)
            yield self._step(f"{place}, which is no longer legal", place, x.negate(legal), fallback)
        else:
            (rule,) = machine.rules_from(place)
            yield self._step(f"{rule.name} to {rule.target}", place, x.TRUE, rule.target)

    def _step(self, name: str, source: Place, condition: Expr, target: Place) -> Locution:
        self.steps[source.mechanism].append(name)
        slots = dict.fromkeys([*self.machine.slots[source], *self.machine.slots[target]])
        guard = Guard(DECIDED, x.all_of(self._at(source), condition), (), "")
        effects = (
            Change("remove", _store(source), self._at(source).args),
            self._entering(SPEAKER, target, x.TRUE),
        )
        return Locution(name, tuple(map(Parameter, slots)), (guard,), effects, silent=True)

    def _utterance(self, locution: Locution) -> Locution:
        places = [
            p
            for p in self.machine.slots
            if p.output and (p.output.kind, p.output.name) == ("utter", locution.name)
        ]
        decided, effects = [], list(locution.effects)
        for place in places:
            more = tuple(each for each in self.machine.slots[place] if each not in locution.locals)
            decided.append(x.exists(more, self._at(place)))
            moved: list[Expr] = []
            for rule in self.machine.rules_from(place):
                named: list[Expr] = [each for each in locution.locals if each.name == rule.who]
                everyone: list[Expr] = [Const(each, t.AGENT) for each in self.agents]
                for hearer in everyone if rule.who == OTHERS else named:
                    fresh = (x.negate(x.equal(hearer, each)) for each in moved)
                    effects += self._moving(
                        hearer, rule.target, more, x.all_of(self._at(place), x.given(hearer), *fresh)
                    )
                moved += named
        guard = Guard(DECIDED, x.any_of(*decided), ("no mechanism has decided on this move",), "")
        return replace(locution, guards=(*locution.guards, guard), effects=tuple(effects))

    def _moving(self, agent: Expr, target: Place, binders: tuple[Local, ...], when: Expr) -> Iterator[Change]:
        for place, slots in self.machine.slots.items():
            old = tuple(Local(f"{each.name} (left)", each.type) for each in slots)
            there = x.all_of(x.exists(binders, when), x.Holds(_store(place), (agent, *old)))
            yield Change("remove", _store(place), (agent, *old), old, there)
        yield replace(self._entering(agent, target, when), binders=binders)

    def _entering(self, agent: Expr, place: Place, when: Expr) -> Change:
        return Change("add", _store(place), (agent, *self.machine.slots[place]), (), when)

    def _at(self, place: Place) -> x.Holds:
        return x.Holds(_store(place), (SPEAKER, *self.machine.slots[place]))
