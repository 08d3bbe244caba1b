"""Lowers `disclose`, and adds what the order of play discloses by its nature."""

from collections.abc import Iterator
from itertools import product

from dialogue.core.protocol import ID, OUTCOME, Assign, Disclosure, Locution, Rules
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols


def lower(symbols: Symbols, declarations: list[s.Declaration], rules: Rules) -> frozenset[Disclosure]:
    names = [*rules.locutions, *rules.stores, *rules.variables]
    found = {Disclosure(*pair) for pair in _implied(rules)} if rules.has_secrets else set()
    for line in s.only(s.Disclose, declarations):
        _require_known(symbols, line.secrets, "locution, store or variable", [*names, "any"])
        if to_role := line.route == "to":
            _require_known(symbols, line.targets, "role", [*rules.roles, *rules.embedded_roles])
        else:
            _require_known(symbols, line.targets, "locution, store or variable", [*names, OUTCOME, ID])
        for secret, target in product(line.secrets, line.targets):
            meant = rules.locutions if secret.text == "any" else [secret.text]
            found.update(Disclosure(name, target.text, to_role) for name in meant)
    return frozenset(found)


def _require_known(symbols: Symbols, names: tuple[s.Name, ...], what: str, known: list[str]) -> None:
    for name in names:
        if name.text not in known:
            symbols.unknown(name, what, known)


def _implied(rules: Rules) -> Iterator[tuple[str, str]]:
    private = {name: locution for name, locution in rules.locutions.items() if locution.seen_by is not None}
    yield from _turns(private)
    if rules.flow and "phase" in rules.stores:
        # The parts are private for the sake of private moves. The spec did not ask to hide the others.
        yield from (("phase", name) for name in rules.locutions if name not in private)
        if not any(arrow.locution in private for arrow in rules.flow.arrows):
            yield from product(["phase"], [*rules.stores, *rules.variables, OUTCOME])
    elif rules.flow:
        yield from _states(rules, private)


def _turns(private: dict[str, Locution]) -> Iterator[tuple[str, str]]:
    """That the turn has passed is public, so long as it does not tell one private move from another."""
    in_turn = [move for move in private.values() if any(guard.rule == "turn" for guard in move.guards)]
    if len({bool(_settings(move, "turn")) for move in in_turn}) == 1:
        yield from ((move.name, "turn") for move in in_turn if _is_routine(move, "turn"))


def _states(rules: Rules, private: dict[str, Locution]) -> Iterator[tuple[str, str]]:
    """So is the flow's state, if all the private moves from a state lead to the same one."""
    arrows = [arrow for arrow in (rules.flow.arrows if rules.flow else ()) if arrow.locution in private]
    targets: dict[str, set[str]] = {}
    for arrow in arrows:
        for source in arrow.sources:
            targets.setdefault(source, set()).add(arrow.target)
    telling = {
        arrow.locution
        for arrow in arrows
        if any(len(targets[source]) > 1 and source != arrow.target for source in arrow.sources)
    }
    for name in {arrow.locution for arrow in arrows} - telling:
        if _is_routine(private[name], "phase"):
            yield name, "phase"


def _settings(locution: Locution, variable: str) -> list[Assign]:
    return [
        effect for effect in locution.effects if isinstance(effect, Assign) and effect.variable == variable
    ]


def _is_routine(locution: Locution, variable: str) -> bool:
    """The locution changes the variable as the turns or the flow say, and has no `set` of its own for it."""
    return not any(effect.text.startswith("set ") for effect in _settings(locution, variable))
