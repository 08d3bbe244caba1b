"""Agents and referee together."""

import pytest

import dialogue
from dialogue.agents import RandomPlayer
from dialogue.verify.agents import with_agents
from dialogue.verify.start import from_setting
from tests.helpers import play, spec

RELAY = """
    var sent: 0..2
    locution send(to: Agent)
      other: to != speaker
      set sent = sent + 1
    end done when sent == 2
    mechanism Idle: wait, do Talk
    mechanism Talk: wait, utter send
    mechanism Sleep: wait
    agents start in Idle
    transition idle: Idle, wait -> Idle
    transition wake: Idle, do Talk -> Talk
    transition hush: Talk, wait -> Idle
    transition doze: Sleep, wait -> Sleep
    transition sent: Talk, utter send -> speaker: {speaker}
    transition got: Talk, utter send -> to: {hearer}
"""


def test_fatios_mechanisms_produce_every_dialogue_and_only_fairness_makes_a_debtor_answer(fatio):
    result = fatio.verify({"Agent": 2, "Claim": 1}, agents=True)
    for name in "every-move-producible", "no-deadlock", "can-finish", "fair-debtors-answer":
        assert result[name].verdict == "holds"
    listening = result["demands-are-met"]
    assert (listening.verdict, listening.known, result.exit_code()) == ("violated", True, 0)
    assert listening.loop_start == len(listening.trace)
    (owed,) = play(fatio.referee(), *listening.trace).obligations()
    loop = listening.steps[listening.steps.index("and then, over and over:") :]
    assert any(step.strip().startswith(owed["debtor"]) and "listen" in step for step in loop)


def test_weak_fairness_is_not_enough():
    claim = "forall a, c, s: defend(a, c, s) leads to not defend(a, c, s) with weak fairness of D3, D4, D5"
    protocol = dialogue.loads(f"protocol p extends fatio\nproperty weak: {claim}")
    assert protocol.verify(agents=True, only="weak")["weak"].verdict == "violated"


@pytest.mark.parametrize("way", ["explicit", "symbolic"])
@pytest.mark.parametrize(
    ("speaker", "hearer", "verdicts"),
    [
        ("Idle", "Idle", ["holds", "holds", "holds"]),
        ("Sleep", "Idle", ["holds", "holds", "violated"]),
        ("Sleep", "Sleep", ["holds", "violated", "violated"]),
    ],
)
def test_faults_of_the_mechanisms_are_found(speaker, hearer, verdicts, way):
    protocol = spec(RELAY.format(speaker=speaker, hearer=hearer))
    result = protocol.verify({"Agent": 2}, agents=True, way=way)
    assert [
        result[name].verdict for name in ("terminates", "no-deadlock", "every-move-producible")
    ] == verdicts
    assert protocol.verify({"Agent": 2}).exit_code() == 0


@pytest.mark.parametrize(
    "protocol", [dialogue.load("fatio"), spec(RELAY.format(speaker="Idle", hearer="Idle"))]
)
@pytest.mark.parametrize("seed", range(5))
def test_each_step_of_the_runtime_is_one_that_the_verifier_knows(protocol, seed):
    program, start, _ = with_agents(protocol.program, from_setting(protocol.program), {"Agent": 3})
    whole = start.referee(program, {})
    places = {name[3:]: name for name in program.rules.stores if name.startswith("at ")}
    for step in protocol.play({agent: RandomPlayer(f"{seed}{agent}") for agent in "abc"}, max_moves=15).steps:
        ((source, row),) = (
            (p, row) for p, name in places.items() for row in whole.store(name) if row[0] == step.agent
        )
        held = {c.name: v for c, v in zip(program.rules.stores[places[source]].columns, row, strict=True)}
        if step.move:
            name = step.move["locution"]
        elif step.fired:
            name = f"{step.fired[0][0]} to {step.place}"
        else:
            name = f"{source}, which is no longer legal" if "utter" in source else str(step.place)
        play(whole, held | step.values | {"locution": name})
        assert step.agent in {row[0] for row in whole.store(places[str(step.place)])}
