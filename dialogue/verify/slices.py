"""A protocol without the effects on state that nothing reads.

It has the same legal dialogues, and the conditions given have the same truth in them. But a counter or a log
that only grows no longer makes every state a new one, so a loop can show.
"""

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr
from dialogue.core.protocol import Rules, operands, target


def read_by(rules: Rules, *conditions: Expr) -> frozenset[str]:
    """The stores and variables on which a guard or one of the conditions depends, however indirectly."""
    guards = (guard.condition for each in rules.locutions.values() for guard in each.guards)
    names = x.reads(*guards, *conditions)
    while True:
        effects = (each for each in rules.effects() if target(each) in names)
        more = x.reads(*(part for each in effects for part in (each.condition, *operands(each))))
        if more <= names:
            return frozenset(names)
        names |= more


def sliced(rules: Rules, kept: frozenset[str]) -> Rules:
    locutions = {
        name: replace(each, effects=tuple(effect for effect in each.effects if target(effect) in kept))
        for name, each in rules.locutions.items()
    }
    return replace(rules, locutions=locutions)
