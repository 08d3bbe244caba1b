"""Writes out `stuck`, which in an ending says that no move is left. It is known once the locutions are."""

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import SPEAKER, STUCK, Ending, Locution
from dialogue.core.search import solve
from dialogue.language.lowering.roles import Roles
from dialogue.language.parsing import syntax as s


def lower(
    roles: Roles,
    declarations: list[s.Declaration],
    endings: tuple[Ending, ...],
    locutions: dict[str, Locution],
) -> tuple[tuple[Ending, ...], dict[str, Locution]]:
    if STUCK.name not in x.reads(*(each.condition for each in endings)):
        return endings, locutions
    possible = {name: _possible(roles, each) for name, each in locutions.items()}
    where = next((line for line in s.only(s.Ending, declarations) if "stuck" in line.words), declarations[0])
    for name in (name for name, condition in possible.items() if condition is None):
        hint = "Draw its parameters from the state, name a role in place of `speaker`, and ask no host."
        roles.symbols.error(where, "unbounded", f"`stuck` cannot tell whether {name} is possible", hint)
    meaning = x.negate(x.any_of(*filter(None, possible.values())))

    def written(condition: Expr) -> Expr:
        return x.rewrite(condition, lambda part: meaning if part == STUCK else None)

    def with_written_guards(locution: Locution) -> Locution:
        guards = tuple(replace(guard, condition=written(guard.condition)) for guard in locution.guards)
        return replace(locution, guards=guards)

    endings = tuple(replace(end, condition=written(end.condition), brief=end.condition) for end in endings)
    return endings, {name: with_written_guards(locution) for name, locution in locutions.items()}


def _possible(roles: Roles, locution: Locution) -> Expr | None:
    """Someone could use the locution, if the dialogue were not over."""
    guards = [guard for guard in locution.guards if guard.rule != "ended"]
    # Whoever holds a role can speak in it, and a newcomer can if nobody does.
    seated: dict[Expr, Expr] = {roles.may_play(name): x.TRUE for name in roles.names}
    legal = x.all_of(*(x.rewrite(guard.condition, seated.get) for guard in guards if guard.rule != "role"))
    if SPEAKER.name in x.free(legal):
        legal = x.all_of(*(guard.condition for guard in guards))
    apart = {name: Local(f"{name} (of {locution.name})", each.type) for name, each in x.free(legal).items()}
    legal = x.rewrite(legal, lambda part: apart.get(part.name) if isinstance(part, Local) else None)
    if x.asks_host(legal) or solve(list(apart.values()), legal, roles.symbols.stores) is None:
        return None
    return x.exists(apart.values(), legal)
