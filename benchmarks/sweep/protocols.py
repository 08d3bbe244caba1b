"""Each bundled protocol, on its own simulated dialogues."""

from collections.abc import Iterator
from functools import partial

import dialogue
from benchmarks.sweep.cases import Case, Job
from benchmarks.sweep.inputs import Inputs, under
from benchmarks.sweep.referees import submitting
from dialogue.language.loading import library

_VERIFYING = 2  # seconds; a protocol that needs more shows as this


def cases(inputs: Inputs) -> Iterator[Case]:
    for name in dialogue.protocols():
        yield from _cases(inputs, name)


def _cases(inputs: Inputs, name: str) -> Iterator[Case]:
    protocol, setting = under(name)
    floor, spec = inputs.decoding(name), library.bundled()[name].read_text(encoding="utf-8")

    def advising(size: int) -> Job:
        moves = inputs.moves(name, size)

        def advise() -> None:
            referees = {}
            for move in moves:
                if (key := move["conversation"]) not in referees:
                    referees[key] = protocol.referee(**setting)
                referees[key].briefing(move["speaker"])
                referees[key].move_schema(move["speaker"])
                referees[key].submit(move)

        return advise

    yield Case("dialogue.loads", name, lambda _: lambda: dialogue.loads(spec).referee(**setting))
    yield Case("Protocol.simulate", name, lambda n: partial(inputs.simulated, name, n), 50, floor)
    yield Case("Referee.submit", name, partial(submitting, inputs, dialogue.Referee, name), 50, floor)
    yield Case(
        "Protocol.check", name, lambda n: partial(protocol.check, inputs.log(name, n), **setting), 50, floor
    )
    yield Case("Referee.briefing", f"and move_schema at each move of {name}", advising, 10)
    yield Case("Protocol.draw", name, lambda _: lambda: protocol.draw().text("mermaid"))
    yield Case("Protocol.verify", name, lambda _: partial(protocol.verify, timeout=_VERIFYING, **setting))
