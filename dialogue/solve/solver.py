"""Asks whether a role can force an outcome: seats the agents, searches, and words the answer."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from dialogue.core.budget import Budget, Spent
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.core.protocol import Rules
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting
from dialogue.referee.state.arguments import by_name, read_participants
from dialogue.solve import loose, strategies
from dialogue.solve.game import ANY_OUTCOME, Game
from dialogue.solve.moves import Offer
from dialogue.solve.results import Solution, Strategy
from dialogue.solve.search import Search
from dialogue.verify.start import agents_needed

PROPONENT = "proponent"
_BREADTH = 400  # positions, within which a short strategy is sought first


def seated(program: Program, given: Mapping[str, Any]) -> Referee:
    """A role's agent has the role's name, unless it is named. Without roles, a and b take part."""
    rules = program.rules
    roles = {role: role for role in rules.roles} | by_name("role", given.get("roles"), rules.roles)
    agents = read_participants(given.get("participants"))
    if agents:
        spare = iter([each for each in agents if each not in roles.values()])
        roles = {r: a if a in agents or a != r else next(spare, a) for r, a in roles.items()}
    else:
        unnamed = (each for each in "abcd" if each not in roles.values())
        agents = (*roles.values(), *(next(unnamed) for _ in range(max(2, agents_needed(rules)) - len(roles))))
    return program.referee(Setting(program, **{**given, "roles": roles, "participants": agents}))


def solve(
    referee: Referee, role: str | None, outcome: str | None, sizes: Mapping[str, Any], budget: Budget
) -> Solution:
    """From where the referee stands. It must have participants, and an agent in each role."""
    rules, agents = referee.program.rules, referee.setting.participants or ()
    cast = {name: agent for name, agent in referee.variables().items() if name in rules.roles}
    seats = cast | {each: each for each in agents if each not in cast.values()}
    role, outcome = _question(rules, seats, role, outcome)
    others = [each for each in seats if each != role]
    result = Solution(protocol=rules.name, role=role, outcome=outcome)
    offer, games, answers = Offer(referee, sizes), list[Game](), list[tuple[bool, Strategy, bool]]()
    why = budget.spend(lambda: answers.append(_decide(offer, seats[role], outcome, budget, games)))
    result = replace(result, searched=sum(len(each.turns) for each in games), notes=_notes(offer, seats))
    if why or not answers:
        return replace(result, explanation=f"Not settled: {why}.")
    forced, strategy, whole = answers[0]
    claim = f"{role} {'can' if forced else 'cannot'} force the outcome {outcome}"
    if not whole:
        open_types = listed((name for name, asked in offer.limited.items() if not asked), "and")
        hint = (
            f"but {open_types} may take other values. Fix them with {option('size')} to decide that instance"
        )
        return replace(result, explanation=f"With the values tried, {claim}, {hint}.")
    opposition = others[0] if len(others) == 1 else "others"
    winner = role if forced else opposition
    return replace(result, winner=winner, forced=forced, explanation=claim, strategy=strategy)


def _question(rules: Rules, seats: dict[str, str], role: str | None, outcome: str | None) -> tuple[str, str]:
    if role is not None and role not in seats:
        raise DialogueError(f"there is no role or agent {excerpt(role)}; choose {listed(seats)}")
    # Endless play is the proponent's loss, so whether the opponent wins is a question about the proponent.
    if role is None or (outcome is None and {role, *seats} == {PROPONENT, "opponent"}):
        role = PROPONENT if PROPONENT in seats else next(iter(seats))
    known = list(dict.fromkeys([*(each.outcome for each in rules.endings if each.outcome), ANY_OUTCOME]))
    if outcome is None and f"{role}-wins" not in known:
        cause = f"{rules.name} has no outcome {role}-wins"
        raise DialogueError(f"{cause}; name one with {option('outcome')}: {listed(known)}")
    (proper,) = by_name("outcome", {outcome or f"{role}-wins": None}, known)
    return role, proper


def _decide(
    offer: Offer, agent: str, outcome: str, budget: Budget, games: list[Game]
) -> tuple[bool, Strategy, bool]:
    def tick() -> None:
        budget.tick(lambda: f"{sum(len(each.turns) for each in games):,} positions")

    def checked(search: Search, forced: bool) -> tuple[bool, Strategy, bool]:
        strategy, whole = strategies.extract(search, forced)
        strategies.replay(strategy, search.game, forced, budget)
        return forced, strategy, whole

    budget.begin("solving")
    games.append(game := Game(offer, agent, outcome))
    if (forced := (search := Search(game)).run(tick, _BREADTH)) is not None:
        return checked(search, forced)
    if stores := loose.tallies(game.rules):
        games.append(loose.LooseGame(offer, agent, outcome, stores))
        with suppress(Spent), budget.share(0.5):  # only a win there says anything
            if (search := Search(games[-1])).run(tick) and (answer := checked(search, True))[2]:
                return answer
    search = Search(game)
    return checked(search, bool(search.run(tick)))


def _notes(offer: Offer, seats: dict[str, str]) -> list[str]:
    rules, notes = offer.referee.program.rules, []
    if seats.keys() != set(rules.roles):
        notes.append(f"only {listed(offer.agents, 'and')} take part")
    if sized := [name for name, asked in offer.limited.items() if asked]:
        notes.append(f"this is for the sizes given of {listed(sized, 'and')}")
    if rules.has_secrets:
        notes.append("everyone is taken to see everything, private or not")
    return notes
