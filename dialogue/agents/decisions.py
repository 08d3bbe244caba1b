"""The options that a decision is given, and the reading of what it returns.

An option is plain data: a legal move, `{"output": "listen"}`, or `{"do": "D1", "claim": HOLE}`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from dialogue.agents.view import Move, View
from dialogue.core import types as t
from dialogue.core.errors import DialogueError
from dialogue.core.mechanisms import Machine, Output, Place
from dialogue.core.names import listed
from dialogue.core.notation import excerpt
from dialogue.core.values import plain
from dialogue.referee.state.arguments import read
from dialogue.referee.state.legal_moves import Hole, LegalMove

LISTEN = Output("plain", "listen")


def options(view: View) -> list[Move]:
    if not (view.machine and view.mechanism):
        return [{"output": LISTEN.name}, *view.legal_moves()]
    outputs = view.machine.mechanisms[view.mechanism].outputs
    legal = view.legal_moves() if any(each.kind == "utter" for each in outputs) else []
    found: list[Move] = []
    for output in outputs:
        if output.kind == "utter":
            found += (
                each for move in legal if move["locution"] == output.name for each in _about(move, view)
            )
        elif output.kind == "do":
            slots = view.machine.slots[Place(output.name)]
            found.append(
                {"do": output.name} | {e.name: view.arguments.get(e.name, _hole(e.type)) for e in slots}
            )
        else:
            found.append({"output": output.name})
    return found


def understood(choice: Any, view: View) -> tuple[Output, Move]:
    """The output and its values; for an utterance, the move. None is the first plain output."""
    machine = view.machine
    mechanism = machine.mechanisms[view.mechanism] if machine and view.mechanism else None
    fallback = mechanism.fallback if mechanism else LISTEN
    if choice is None:
        return fallback, dict(view.arguments)
    if not isinstance(choice, Mapping):
        raise DialogueError(f"a decision returns one of its options, or None, but this was {excerpt(choice)}")
    if holes := [
        name for name, value in choice.items() if isinstance(value, Hole) and "optional" not in value
    ]:
        raise DialogueError(f"it chose an option without filling in {listed(holes, 'and')}")
    given = {name: value for name, value in choice.items() if not isinstance(value, Hole)}
    if "locution" in given:
        output, values = _utterance(given, view)
    else:
        output = (
            Output("do", str(given["do"])) if "do" in given else Output("plain", str(given.get("output")))
        )
        values = view.arguments | given
    allowed = mechanism.outputs if mechanism else (fallback, *[output] * (output.kind == "utter"))
    if output not in allowed:
        raise DialogueError(
            f"it chose {excerpt(choice)}, but its outputs are {listed(map(str, allowed), 'and')}"
        )
    if machine and mechanism:
        _settle(machine, Place(mechanism.name, output), values, view)
    return output, values


def _utterance(given: Move, view: View) -> tuple[Output, Move]:
    if given.setdefault("speaker", view.agent) != view.agent:
        raise DialogueError(f"it chose a move by {excerpt(given['speaker'])}, and can only speak for itself")
    if not (verdict := view.check(given)).ok:
        raise DialogueError(f"it chose a move that breaks {verdict.rule}: {verdict.reason}")
    return Output("utter", view.spelt_out(given)["locution"]), given


def _settle(machine: Machine, place: Place, values: Move, view: View) -> None:
    """Reads the values of a `do`, and holds the choice to what the mechanism was about."""
    said = view.spelt_out(values) if place.output and place.output.kind == "utter" else None
    for slot in machine.slots[place]:
        if said is None:
            values[slot.name] = plain(read(slot.name, values.get(slot.name), slot.type), slot.type)
        about = view.arguments.get(slot.name)
        if slot.name in view.arguments and (values if said is None else said).get(slot.name, about) != about:
            raise DialogueError(f"it was deciding about the {slot.name} {excerpt(about)}, and chose another")


def _about(move: LegalMove, view: View) -> Iterator[Move]:
    """The move, narrowed to the mechanism's own values."""
    own = {name: value for name, value in view.arguments.items() if name in move}
    if all(move.holes[name].admits(v) if name in move.holes else move[name] == v for name, v in own.items()):
        yield LegalMove(move | own, move.locution, move.provided)


def _hole(type: t.Type) -> Hole:
    among = t.values_of(t.present(type), 0)
    limits = {"among": list(among)} if among else {}
    return Hole(t.present(type), **limits, **({"optional": True} if isinstance(type, t.Maybe) else {}))
