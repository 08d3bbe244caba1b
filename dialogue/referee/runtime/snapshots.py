"""A referee's state as JSON data, and back. docs/python.md describes the format."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.protocol import Rules
from dialogue.core.values import plain
from dialogue.referee.runtime import takeover
from dialogue.referee.setting import Predicate, Setting
from dialogue.referee.state.arguments import read, read_rows
from dialogue.referee.state.views import plain_row

if TYPE_CHECKING:
    from dialogue.referee.program import Program
    from dialogue.referee.referee import Referee

FORMAT = 1


class _Snapshot(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    protocol: str
    fingerprint: str
    participants: list[str] | None
    moves: int
    variables: dict[str, Any]
    stores: dict[str, list[list[Any]]]
    openers: dict[str, list[tuple[int, str, str, str | None]]]  # one for each row of each obligation


def take(referee: "Referee") -> dict[str, Any]:
    rules, participants = referee.program.rules, referee.setting.participants
    return {
        "format": FORMAT,
        "protocol": rules.name,
        "fingerprint": rules.fingerprint,
        "participants": list(participants) if participants else None,
        "moves": referee.move_count,
        "variables": referee.variables(),
        "stores": {
            name: [plain_row(store, row) for row in referee.rows(name)]
            for name, store in rules.stores.items()
        },
        "openers": {
            store.name: [
                [*opener, plain(time, t.TIME)] for *opener, time in referee.rows(store.name).values()
            ]
            for store in rules.obligations
        },
    }


def restore(
    program: "Program", data: Any, hosts: Mapping[str, Predicate] | None, without_hosts: bool = False
) -> "Referee":
    try:
        snapshot = _validated(program, data)
        return _referee(program, snapshot, _setting(program, snapshot, hosts, without_hosts))
    except (DialogueError, msgspec.ValidationError, UnicodeError) as error:
        raise DialogueError(f"cannot restore this snapshot: {error}") from None


def _validated(program: "Program", data: Any) -> _Snapshot:
    rules = program.rules
    if isinstance(data, Mapping) and data.get("format", FORMAT) != FORMAT:
        raise DialogueError(
            f"it has format {excerpt(data['format'])}, and this release reads format {FORMAT}"
        )
    snapshot = msgspec.convert(data, _Snapshot)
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


def _taken_over(rules: Rules, snapshot: _Snapshot) -> _Snapshot:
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


def _setting(
    program: "Program", snapshot: _Snapshot, hosts: Mapping[str, Predicate] | None, without_hosts: bool
) -> Setting:
    rules = program.rules
    roles, parameters = (
        {name: raw for name, raw in snapshot.variables.items() if rules.variables[name].kind == kind}
        for kind in ("role", "parameter")
    )
    facts = {name: rows for name, rows in snapshot.stores.items() if rules.stores[name].kind == "fact"}
    return Setting(program, snapshot.participants, roles, parameters, facts, hosts, without_hosts)


def _referee(program: "Program", snapshot: _Snapshot, setting: Setting) -> "Referee":
    rules, layout = program.rules, program.layout
    referee = program.referee(setting)
    referee.move_count = snapshot.moves
    for name, raw in snapshot.variables.items():
        value = read(name, raw, rules.variables[name].type)
        setattr(referee, layout.slot[name], layout.mutable[name](value) if name in layout.mutable else value)
    for name, store in rules.stores.items():
        if store.kind != "fact":
            rows = read_rows(store, snapshot.stores[name])
            notes = (
                _openers(program, snapshot.openers[name]) if name in snapshot.openers else [None] * len(rows)
            )
            if len(notes) != len(rows):
                raise DialogueError(f"{name} needs one opener for each row")
            layout.fill(referee, name, dict(zip(rows, notes, strict=True)))
    return referee


def _openers(program: "Program", openers: list[tuple[int, str, str, str | None]]) -> list[Any]:
    for _, _, locution, _ in openers:
        if locution not in program.rules.locutions:
            raise DialogueError(f"there is no locution {excerpt(locution)}")
    return [(*opener, read("a time", time, t.Maybe(t.TIME))) for *opener, time in openers]
