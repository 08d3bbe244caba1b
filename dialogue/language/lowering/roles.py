"""Roles and turns: who may speak. Each role is a variable that holds its agent, and `turn` holds a role."""

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Const, Expr, Var
from dialogue.core.limits import ROLES
from dialogue.core.protocol import SPEAKER, Variable
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols


class Roles:
    def __init__(self, symbols: Symbols, declarations: list[s.Declaration]) -> None:
        self.symbols = symbols
        nodes = [name for line in s.only(s.Roles, declarations) for name in line.names]
        if len(nodes) > ROLES:
            hint = "Keep a crowd in a store, such as `bidder(agent: Agent)`."
            symbols.error(nodes[ROLES], "limit", f"a protocol has at most {ROLES} roles", hint)
            symbols.broken.update(node.text for node in nodes[ROLES:])
        self.names = [node.text for node in nodes[:ROLES] if symbols.declare(node, "role")]
        self.type = t.Enum("Role", tuple(self.names))
        self.turn = Var("turn", self.type)
        self.turns: list[str] = []
        for name in self.names:
            symbols.variables[name] = Variable(name, t.Maybe(t.AGENT), x.NONE, "role")
        if nodes and symbols.declare(nodes[0], "type of roles", "Role"):
            symbols.types["Role"] = self.type
        for line in s.only(s.Turns, declarations):
            if symbols.declare(line, "whose turn it is", "turn"):
                self.turns = self.named(line.roles)
                if len(set(self.turns)) < len(self.turns):
                    hint = "Name each once. `keep turn` lets a speaker go on."
                    symbols.error(line, "duplicate", "a role has one place in the order", hint)
                start = self.constant(self.turns[0]) if self.turns else x.NONE
                symbols.variables["turn"] = Variable("turn", self.type, start)

    def named(self, nodes: tuple[s.Name, ...]) -> list[str]:
        for node in nodes:
            if node.text not in self.names:
                self.symbols.unknown(node, "role", self.names, f"Declare it: `roles {node.text}`.")
        self.symbols.used.update(node.text for node in nodes)
        return [node.text for node in nodes if node.text in self.names]

    def constant(self, role: str) -> Const:
        return Const(role, self.type)

    def agent(self, role: str) -> Var:
        return Var(role, t.Maybe(t.AGENT))

    def may_play(self, role: str) -> Expr:
        """The speaker has the role, or takes it now: it is vacant, and the speaker has no other."""
        others = (x.negate(x.equal(self.agent(other), SPEAKER)) for other in self.names if other != role)
        takes = x.all_of(x.equal(self.agent(role), x.NONE), *others)
        return x.any_of(x.equal(self.agent(role), SPEAKER), takes)

    def has_turn(self, role: str) -> Expr:
        return x.equal(self.turn, self.constant(role))

    def after(self, role: str) -> Const:
        return self.constant(self.turns[(self.turns.index(role) + 1) % len(self.turns)])

    def holder(self, role: Expr) -> Expr:
        """The agent in a role that is only known as the dialogue runs."""
        found: Expr = x.NONE
        for name in reversed(self.names):
            found = x.choose(x.equal(role, self.constant(name)), self.agent(name), found, t.Maybe(t.AGENT))
        return found

    def of_speaker(self) -> Expr:
        found: Expr = x.NONE
        for name in reversed(self.names):
            found = x.If(x.equal(self.agent(name), SPEAKER), self.constant(name), found, t.Maybe(self.type))
        return found
