"""Who has the floor: lowers flow, roles and turns to the guards and effects of one locution."""

from msgspec import Struct

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.names import listed
from dialogue.core.protocol import SPEAKER, Assign, Effect, Guard, Sentence
from dialogue.language.lowering.flow import Edge, Flow
from dialogue.language.lowering.parts import START, TO, Parts
from dialogue.language.lowering.roles import Roles
from dialogue.language.lowering.signatures import Signature
from dialogue.language.parsing import syntax as s


class _Way(Struct):
    """One way to make the move: along an edge, if there is a flow, and in a role, if it takes one."""

    edge: Edge | None
    role: str | None
    in_turn: bool
    keeps_turn: bool
    part: Local | None = None  # whose part moves, in a flow that has parts


class Floor:
    def __init__(self, signature: Signature, roles: Roles, flow: Flow) -> None:
        self.roles, self.flow = roles, flow
        locution, edges, clauses = signature.name.text, signature.edges, signature.clauses
        if edges:
            self.ways = [
                way for edge in edges for way in self._ways(edge, [edge.role], clauses + edge.clauses)
            ]
        else:
            self.ways = self._ways(None, signature.by, clauses)
        if signature.embedding:  # Its own spec says who speaks.
            self.ways = [_Way(None, None, False, False)]
        self.guards: list[Guard] = []
        self.cases: list[Expr] = [x.TRUE] * len(self.ways)
        self.by_turn = all(way.in_turn for way in self.ways)
        self.names: dict[str, Expr] = {}
        if edges and isinstance(flow, Parts):
            self._guard_parts(locution, flow)
        else:
            self._guard(locution, edges)
        self.taken = [
            x.all_of(case, *(x.negate(self.cases[m]) for m in range(n) if self._overlap(self.ways[m], way)))
            for n, (way, case) in enumerate(zip(self.ways, self.cases, strict=True))
        ]

    def along(self, edge: Edge) -> Expr:
        """The move goes along this edge, given that it passes the guards."""
        if all(way.edge is edge for way in self.ways):
            return x.TRUE
        return x.any_of(
            *(taken for way, taken in zip(self.ways, self.taken, strict=True) if way.edge is edge)
        )

    def aside(self) -> Expr:
        return x.any_of(*(self.along(way.edge) for way in self.ways if way.edge and way.edge.from_any))

    def role(self) -> Expr:
        """The role in which the speaker makes the move."""
        if self.by_turn:
            return self.roles.turn
        roles = dict.fromkeys(way.role for way in self.ways)
        type = t.Maybe(self.roles.type) if None in roles else self.roles.type
        found: Expr | None = None
        for role in reversed(roles):
            value = self.roles.constant(role) if role else self.roles.of_speaker()
            taken = x.any_of(
                *(case for way, case in zip(self.ways, self.taken, strict=True) if way.role == role)
            )
            found = x.choose(taken, value, found, type) if found else value
        return found or x.NONE

    def effects(self) -> list[Effect]:
        effects: list[Effect] = []
        edges = {id(way.edge): way.edge for way in self.ways if way.edge}
        for edge in edges.values():
            text = f"the state becomes {edge.target}"
            text += f" (from {listed(edge.sources)})" if len(edges) > 1 else ""
            if isinstance(self.flow, Parts):
                effects += self.flow.step(edge, self.names[self.flow.other], self.along(edge), text)
            else:
                effects.append(Assign("phase", Const(edge.target, self.flow.type), self.along(edge), text))
        for way, taken in zip(self.ways, self.taken, strict=True):
            if way.role and not (way.part and way.edge and START not in way.edge.sources):
                effects.append(Assign(way.role, SPEAKER, taken))
                if way.in_turn and not way.keeps_turn:
                    effects.append(Assign("turn", self.roles.after(way.role), taken, "the turn passes"))
        return effects

    def _guard(self, locution: str, edges: list[Edge]) -> None:
        roles, flow = self.roles, self.flow
        states = dict.fromkeys(state for edge in edges for state in edge.sources)
        speakers = listed(dict.fromkeys(way.role or "anyone" for way in self.ways))
        at = [flow.at(way.edge.sources) if way.edge else x.TRUE for way in self.ways]
        plays = [roles.may_play(way.role) if way.role else x.TRUE for way in self.ways]
        on_turn = [roles.has_turn(way.role) if way.role and way.in_turn else x.TRUE for way in self.ways]
        wrong_state = (f"{locution} is not possible in the state ", flow.phase)
        wrong_turn = ("it is the ", roles.turn, "'s turn, so ", SPEAKER, f" cannot {locution} now")
        self._require("flow", at, wrong_state, f"the state is {listed(states)}")
        by_state = self.cases
        self._require("role", plays, self._wrong_role(locution), f"the speaker is the {speakers}")
        self._require("turn", on_turn, wrong_turn, "it is the speaker's turn")
        if self.by_turn:  # past the guards, the turn alone says who spoke
            self.cases = [x.all_of(*tests) for tests in zip(by_state, on_turn, strict=True)]

    def _guard_parts(self, locution: str, flow: Parts) -> None:
        """The side is judged first, or a refusal would tell a rival where another's part stands."""
        sources: dict[Local, dict[str, None]] = {}
        for way in self.ways:
            assert way.part and way.edge
            sources.setdefault(way.part, {}).update(dict.fromkeys(way.edge.sources))
        is_hub = x.equal(flow.hub, SPEAKER)
        plays = {
            TO: self.roles.may_play(flow.hub.name) if START in sources.get(TO, ()) else is_hub,
            SPEAKER: x.all_of(x.given(flow.hub), x.negate(is_hub)),
        }
        sides = {TO: f"the {flow.hub.name}", SPEAKER: f"a {flow.other}"}
        text = f"the speaker is {listed(sides[part] for part in sources)}"
        needs = x.any_of(*(plays[part] for part in sources))
        self.guards.append(Guard("role", needs, self._wrong_role(locution), text))
        on = {part: plays[part] if len(sources) > 1 else x.TRUE for part in sources}
        for part, states in sources.items():
            needs = x.implies(on[part], flow.at(tuple(states), part))
            reason = (
                SPEAKER,
                f" cannot {locution} now: ",
                part,
                "'s part is in the state ",
                flow.state(part),
            )
            text = f"the part is at {listed(states)}"
            if len(on) > 1:
                text += f", if the speaker is {sides[part]}"
            self.guards.append(Guard("flow", needs, reason, text))
        self.cases = [
            x.all_of(on[w.part], flow.at(w.edge.sources, w.part)) for w in self.ways if w.part and w.edge
        ]
        self.cases = self.cases if self.ways[1:] else [x.TRUE]
        self.names[flow.other] = x.choose(on.get(TO, x.FALSE), TO, SPEAKER, t.AGENT)

    def _ways(self, edge: Edge | None, by: list[s.Name], clauses: list[s.Clause]) -> list[_Way]:
        if edge and isinstance(self.flow, Parts):
            hub = self.flow.hub.name
            return [
                _Way(edge, hub if part == TO else None, False, False, part)
                for part in self.flow.sides(edge.role)
            ]
        speakers: list[str | None] = [*self.roles.named(tuple(node for node in by if node.text != "anyone"))]
        if not by or any(node.text == "anyone" for node in by):
            speakers += self.roles.turns or [None]
        turns = () if s.only(s.OutOfTurn, clauses) else self.roles.turns
        keeps_turn = bool(s.only(s.KeepTurn, clauses))
        return [_Way(edge, role, role in turns, keeps_turn) for role in dict.fromkeys(speakers)]

    def _require(self, rule: str, tests: list[Expr], reason: Sentence, text: str) -> None:
        """Adds the guard that some way passes its test too. A test that all ways share tells none apart."""
        if len(set(tests)) == 1:
            condition = tests[0]
        else:
            self.cases = [x.all_of(case, test) for case, test in zip(self.cases, tests, strict=True)]
            condition = x.any_of(*self.cases)
        if any(test != x.TRUE for test in tests):
            self.guards.append(Guard(rule, condition, reason, text))

    def _wrong_role(self, locution: str) -> Sentence:
        parts: list[str | Expr] = [SPEAKER, f" has no role that may {locution} now"]
        for n, role in enumerate(self.roles.names):
            parts += [", " if n else ": ", f"the {role} is ", self.roles.agent(role)]
        return tuple(parts)

    @staticmethod
    def _overlap(one: _Way, other: _Way) -> bool:
        if one.part != other.part:
            return False
        if one.edge and other.edge and set(one.edge.sources).isdisjoint(other.edge.sources):
            return False
        return not (one.in_turn and other.in_turn and one.role != other.role)
