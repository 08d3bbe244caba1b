"""Brings a referee back from what was stored: a snapshot, or a move that earlier rules accepted."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.notation import excerpt
from dialogue.core.protocol import BUILT_IN_RULES
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.runtime import multicast, snapshots
from dialogue.referee.runtime.snapshots import Snapshot
from dialogue.referee.setting import Predicate, Setting
from dialogue.referee.state.arguments import read, read_rows


def restore(
    program: Program, data: Any, hosts: Mapping[str, Predicate] | None, without_hosts: bool = False
) -> Referee:
    try:
        snapshot = snapshots.validated(program.rules, data)
        return _referee(program, snapshot, _setting(program, snapshot, hosts, without_hosts))
    except (DialogueError, msgspec.ValidationError, UnicodeError) as error:
        raise DialogueError(f"cannot restore this snapshot: {error}") from None


def impose(referee: Referee, move: dict[str, Any], number: int) -> bool:
    """Applies a move that earlier rules accepted, unless more than the spec's own guards stand in its way."""
    program = referee.program
    for utterance in multicast.utterances(program.form, move) or [move]:
        if (found := referee.try_read_move(utterance)) is None:
            return False
        locution, values = found
        built_in = (guard for guard in locution.guards if guard.owed or guard.rule in BUILT_IN_RULES)
        try:
            if not all(program.evaluate(guard.condition, referee, values) for guard in built_in):
                return False
            apply: Callable[..., None] = program.effects(locution, values)
            apply(referee, values, number)
        except (TypeError, LookupError):  # an effect relied on a guard to rule out none
            return False
    if program.rules.obligations:
        referee.move_count += 1
    return True


def _setting(
    program: Program, snapshot: Snapshot, hosts: Mapping[str, Predicate] | None, without_hosts: bool
) -> Setting:
    rules = program.rules
    roles, parameters = (
        {name: raw for name, raw in snapshot.variables.items() if rules.variables[name].kind == kind}
        for kind in ("role", "parameter")
    )
    facts = {name: rows for name, rows in snapshot.stores.items() if rules.stores[name].kind == "fact"}
    return Setting(program, snapshot.participants, roles, parameters, facts, hosts, without_hosts)


def _referee(program: Program, snapshot: Snapshot, setting: Setting) -> Referee:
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


def _openers(program: Program, openers: list[tuple[int, str, str, str | None]]) -> list[Any]:
    for _, _, locution, _ in openers:
        if locution not in program.rules.locutions:
            raise DialogueError(f"there is no locution {excerpt(locution)}")
    return [(*opener, read("a time", time, t.Maybe(t.TIME))) for *opener, time in openers]
