"""What an expression may name, and what is known to be true where it stands."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from dialogue.core import expressions as x
from dialogue.core.expressions import Const, Expr, Local
from dialogue.core.types import NOTHING, Maybe

MISTAKE = Const(None, NOTHING)
"""Stands for an expression whose error has been reported. It fits anywhere, so no second one follows."""


@dataclass
class Binder:
    """A quantified variable. Its type is that of the first place where it is used."""

    optional: bool  # it stands in a column that may hold none, and must not pass over such rows
    local: Local | None = None


@dataclass(frozen=True)
class Scope:
    names: Mapping[str, Expr | Binder] = field(default_factory=dict)
    known: frozenset[Expr] = frozenset()

    @staticmethod
    def of(locals: Iterable[Local]) -> "Scope":
        return Scope({local.name: local for local in locals})

    def naming(self, names: Mapping[str, Expr | Binder]) -> "Scope":
        return replace(self, names={**self.names, **names})

    def assuming(self, condition: Expr) -> "Scope":
        return replace(self, known=self.known.union(x.conjuncts(condition)))

    def may_be_none(self, value: Expr) -> bool:
        return isinstance(value.type, Maybe) and x.given(value) not in self.known
