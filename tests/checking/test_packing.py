import json
import random

import pytest

import dialogue
from dialogue.checking import referees
from dialogue.formats import text
from dialogue.referee.generation.packing import Packing

VALUES = {
    "claim": ["r", "s", " r", "é", "e\u0301", 7, "", None, ["r"]],
    "support": ["r", "n", None, None, None, None],
    "to": ["a", "b", "b", None, 1],
    "sign": ["+", "-", None, None, None, "?"],
    "price": [1, 2, 2, "2", 2.0, True, None],
    "sing": ["-", *[None] * 30],
    "model": ["x", {"deep": [1]}, None],
}


@pytest.mark.parametrize("name", ["fatio", "haggle"])
@pytest.mark.parametrize("spell", [str, str.upper])
@pytest.mark.parametrize("threaded", [True, False])
def test_a_long_log_gets_the_same_report_as_structs_and_as_dicts(write, monkeypatch, name, spell, threaded):
    protocol, rng = dialogue.load(name), random.Random(name)
    locutions = [*protocol.rules.locutions] * 5 + ["Assert", "CFP", "shout"]
    kinds = [field for field in VALUES if threaded or field in protocol.program.form.parameters | {"to"}]
    lines = []
    for n in range(2000):
        fields = {
            field: rng.choice(VALUES[field]) for field in kinds[: 2 + n // 200]
        }  # more appear as it goes
        fields |= {"speaker": rng.choice(["a", "b", "b ", 1]), "locution": rng.choice(locutions)}
        fields |= {"conversation": rng.choice([str, int])(n // 50 + rng.randrange(3))} if threaded else {}
        lines.append(
            json.dumps({spell(k): v for k, v in fields.items() if v is not None or rng.random() < 0.3})
        )
    path = write("log.jsonl", "\n".join(lines))
    monkeypatch.setattr(text, "_BLOCK", 2000)
    as_dicts = protocol.check(path)

    unpacked, unpack = [], Packing.unpack
    monkeypatch.setattr(Packing, "unpack", lambda self, move: unpacked.append(move) or unpack(self, move))
    monkeypatch.setattr(referees, "_LONG", 0)
    assert protocol.check(path) == as_dicts
    assert len(unpacked) > 500
    assert 0 < len(as_dicts.violations) < 2000
