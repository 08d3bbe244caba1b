"""A referee's state as JSON data. docs/python.md describes the format."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Rules
from dialogue.core.values import plain
from dialogue.referee.runtime import takeover
from dialogue.referee.state import views
from dialogue.referee.state.inspection import RefereeState

FORMAT = 1


class Snapshot(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    protocol: str
    fingerprint: str
    participants: list[str] | None
    moves: int
    variables: dict[str, Any]
    stores: dict[str, list[list[Any]]]
    openers: dict[str, list[tuple[int, str, str, str | None]]]  # one for each row of each obligation


def take(state: RefereeState) -> dict[str, Any]:
    rules, participants = state.program.rules, state.setting.participants
    return {
        "format": FORMAT,
        "protocol": rules.name,
        "fingerprint": rules.fingerprint,
        "participants": list(participants) if participants else None,
        "moves": state.move_count,
        "variables": views.variables(state, None),
        "stores": {
            name: [views.plain_row(store, row) for row in state.rows(name)]
            for name, store in rules.stores.items()
        },
        "openers": {
            store.name: [[*opener, plain(time, t.TIME)] for *opener, time in state.rows(store.name).values()]
            for store in rules.obligations
        },
    }


def validated(rules: Rules, data: Any) -> Snapshot:
    """The data as a snapshot of these rules, fitted to them if it was taken under earlier ones."""
    if isinstance(data, Mapping) and data.get("format", FORMAT) != FORMAT:
        raise DialogueError(
            f"it has format {excerpt(data['format'])}, and this release reads format {FORMAT}"
        )
    snapshot = msgspec.convert(data, Snapshot)
    if snapshot.fingerprint != rules.fingerprint:
        return _taken_over(rules, snapshot)
    for part, expected in (
        (snapshot.variables, list(rules.variables)),
        (snapshot.stores, list(rules.stores)),
        (snapshot.openers, [store.name for store in rules.obligations]),
    ):
        if odd := sorted(part.keys() ^ expected):
            raise DialogueError(f"it lacks, or should not have, {listed(map(excerpt, odd), 'and')}")
    return snapshot


def _taken_over(rules: Rules, snapshot: Snapshot) -> Snapshot:
    if not re.fullmatch("[0-9a-f]{16}", snapshot.fingerprint):
        raise DialogueError(
            f"it was taken under other rules: {excerpt(snapshot.fingerprint)} is no fingerprint"
        )
    if snapshot.fingerprint not in rules.takes_over:
        raise DialogueError(
            f"it was taken under other rules ({excerpt(snapshot.protocol)}, fingerprint "
            f"{snapshot.fingerprint}) than those of {rules.name} ({rules.fingerprint}). "
            f"If those are an earlier version of {rules.name}, add this line to its spec:\n"
            f"takes over from {snapshot.fingerprint}"
        )
    return msgspec.structs.replace(
        snapshot,
        variables=takeover.variables(rules, snapshot.variables),
        stores=takeover.stores(rules, snapshot.stores, snapshot.openers),
        openers={store.name: snapshot.openers.get(store.name, []) for store in rules.obligations},
    )
