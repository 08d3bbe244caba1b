"""Every verdict but a plain yes. The generated code calls these, with the move's values by name."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.names import listed
from dialogue.core.protocol import Guard, Locution, Parameter, Store, Timing
from dialogue.core.types import Row
from dialogue.referee.presentation import wording
from dialogue.referee.state import views
from dialogue.referee.state.inspection import RefereeState, columns
from dialogue.referee.verdict import LEGAL, Verdict

Values = dict[str, Any]


def refuse(state: RefereeState, speaker: str | None, rule: str, reason: str) -> Verdict:
    return Verdict(False, rule, wording.stop(reason), wording.legal_now(state, speaker))


def broken(state: RefereeState, locution: Locution, move: Values, guard: Guard) -> Verdict:
    if guard.owed:
        reason = _first(state, move["speaker"], state.program.rules.stores[guard.owed[0]], guard.owed[1])
    else:
        reason = wording.say(state, guard.reason, move)
    return refuse(state, move["speaker"], guard.rule, reason)


def host_failed(
    state: RefereeState, locution: Locution, move: Values, guard: Guard, failure: Exception
) -> Verdict:
    return refuse(state, move["speaker"], guard.rule, f"the move cannot be judged: the host's {failure}")


def lacks(locution: Locution, local: Local) -> str:
    return f"{locution.name} needs the field {local.name} ({local.type})"


def missing(state: RefereeState, locution: Locution, move: Values, parameter: Parameter) -> Verdict:
    reason = f"{lacks(locution, parameter.local)}, which has no default now"
    return refuse(state, move["speaker"], "form", reason)


def outsider(state: RefereeState, locution: Locution, move: Values) -> Verdict:
    agents = (agent for local in locution.locals for agent in t.agents_in(move[local.name], local.type))
    strangers = sorted({agent for agent in agents if agent not in state.members})
    members = wording.describe(state.setting.participants, t.SeqOf(t.AGENT))
    reason = f"{listed((wording.describe(agent, t.AGENT) for agent in strangers), 'and')} "
    reason += f"{'is' if len(strangers) == 1 else 'are'} not among the participants {members}"
    return refuse(state, move["speaker"], "participants", reason)


def accepted(
    state: RefereeState,
    locution: Locution,
    move: Values,
    met: Iterable[tuple[Store, Iterable[Row]]],
    unchecked: tuple[str, ...],
) -> Verdict:
    """Judges the deadlines of the obligations that a legal move is about to meet."""
    rule, reason = None, ""
    for store, rows in met:
        for row in (row for row in rows if row in state.rows(store.name)):
            for timing, due in state.timings(store, row):
                if timing.due is None:
                    continue
                if due is None or move["time"] is None:
                    unchecked += (timing.rule,)
                elif move["time"] > due and rule is None:
                    rule, reason = timing.rule, f"this {locution.name} is late"
                    if views.sees_row(state, move["speaker"], store, row):
                        reason += f" by {wording.describe(move['time'] - due, t.DURATION)}: "
                        reason += wording.owed(state, store, row, timing, due)
    if rule is None and not unchecked:
        return LEGAL
    return Verdict(
        True, rule, reason and f"{reason}.", late=bool(rule), unchecked=tuple(dict.fromkeys(unchecked))
    )


def _first(state: RefereeState, speaker: str, store: Store, timing: Timing) -> str:
    """Words the obligation that must be met before anything else: the speaker's own, if it has one."""
    evaluate = state.program.evaluate
    rows = (row for row in state.rows(store.name) if evaluate(timing.condition, state, columns(store, row)))
    visible = [row for row in islice(rows, 100) if views.sees_row(state, speaker, store, row)]
    if not visible:
        return "another agent must answer first"
    return wording.owed(state, store, min(visible, key=lambda row: row[0] != speaker), timing)
