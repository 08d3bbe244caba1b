"""`dialogue check auto` on a JADE log, beside pykqml, which only parses it."""

import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

import psutil

from benchmarks.timing import COMMAND, Result, process, race

MESSAGES, AGENTS, AT_ONCE = 150_000, 200, 20
CONVERSATIONS = 300  # for memory
_PYKQML = """
import sys, kqml
reader = kqml.KQMLReader(open(sys.argv[1], "rb"))
for _ in range(int(sys.argv[2])):
    reader.read_performative()
"""
_READER = """
import sys
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import Transcript
for batch in Transcript(sys.argv[1], None, Reading()).batches():
    pass
"""

Message = tuple[str, str, str, str]  # act, sender, receiver, content


def messages(rng: random.Random, repeats: int) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "sniffer.acl")
        total = _write(log, _mixed(rng))
        ours, reading, theirs = race(
            repeats,
            process(COMMAND, "check", "auto", log),
            process(sys.executable, "-c", _READER, log),
            process(sys.executable, "-c", _PYKQML, log, total),
        )
        for what, seconds, target in (("check auto", ours, 15), ("reading alone", reading, 15 / 0.55)):
            rates = f"{total / seconds:,.0f} against {total / theirs:,.0f} messages a second"
            ratio = theirs / seconds
            yield (
                f"{what}, JADE: pykqml",
                f"{ratio:.1f}× ({rates})",
                f"at least {target:.0f}×",
                ratio >= target,
            )
        peaks = []
        for informs in (50, 500):
            _write(log, (_conversation(n, "fipa-subscribe", _feed(informs)) for n in range(CONVERSATIONS)))
            peaks.append(_peak(COMMAND, "check", "auto", log) / 1e6)
        short, long = peaks
        measured = f"{long / short:.2f}× ({long:.0f} against {short:.0f} MB)"
        yield (
            "check auto, memory: conversations 10 times as long",
            measured,
            "at most 1.1×",
            long <= 1.1 * short,
        )


def _mixed(rng: random.Random) -> Iterator[list[str]]:
    total = 0
    for number in count():
        first, *others = (f"agent{n}" for n in rng.sample(range(AGENTS), rng.randint(3, 6)))
        if rng.random() < 0.5:
            texts = _conversation(number, "fipa-request", _request(rng, first, others[0]))
        else:
            texts = _conversation(number, "fipa-contract-net", _contract_net(rng, first, others))
        yield texts
        if (total := total + len(texts)) >= MESSAGES:
            return


def _request(rng: random.Random, client: str, server: str) -> Iterator[Message]:
    task = f"(action {server} (save report-{rng.randrange(10**6)}))"
    yield "REQUEST", client, server, f"({task})"
    for act in rng.choice([["REFUSE"], ["INFORM"], ["AGREE", "INFORM"], ["AGREE", "FAILURE"]]):
        yield act, server, client, f"((done {task}))" if act == "INFORM" else f"({task} true)"


def _contract_net(rng: random.Random, manager: str, bidders: list[str]) -> Iterator[Message]:
    task = f"(deliver parcel-{rng.randrange(10**6)})"
    bids = {each: f"((price {rng.randrange(1000)}))" for each in bidders if rng.random() < 0.8}
    yield from (("CFP", manager, each, f"({task})") for each in bidders)
    yield from (
        ("PROPOSE" if each in bids else "REFUSE", each, manager, bids.get(each, "busy")) for each in bidders
    )
    for place, (each, bid) in enumerate(bids.items()):
        yield "REJECT-PROPOSAL" if place else "ACCEPT-PROPOSAL", manager, each, bid
    yield from (("INFORM", winner, manager, f"((done {task}))") for winner in islice(bids, 1))


def _feed(informs: int) -> Iterator[Message]:
    yield "SUBSCRIBE", "reader", "sensor", "((iota ?x (level ?x)))"
    yield from (("INFORM", "sensor", "reader", f"((level {n}))") for n in range(informs))
    yield "FAILURE", "sensor", "reader", "empty"


def _conversation(number: int, protocol: str, moves: Iterator[Message]) -> list[str]:
    """Laid out as JADE does it."""
    clock = 1_800_000_000_000 + 1000 * number
    last: dict[tuple[str, str], str] = {}
    texts = []
    for step, (act, sender, receiver, content) in enumerate(moves):
        label = last[sender, receiver] = f"{receiver}@lab{clock + step}"
        answered = last.get((receiver, sender))
        link = f":in-reply-to  {answered} " if answered else ":reply-by  20270115T080000250Z\n"
        texts.append(
            f"({act}\n :sender  ( agent-identifier :name {sender}@lab )\n"
            f" :receiver  (set ( agent-identifier :name {receiver}@lab ) )\n"
            f' :content  "{content}" \n :reply-with  {label}  {link} :protocol  {protocol}\n'
            f" :conversation-id  C{number}_{clock} )\n"
        )
    return texts


def _write(log: Path, conversations: Iterator[list[str]]) -> int:
    """Interleaves some conversations at a time, and counts the messages."""
    total = 0
    with log.open("w") as file:
        while group := list(islice(conversations, AT_ONCE)):
            for step in range(max(map(len, group))):
                file.writelines(texts[step] for texts in group if step < len(texts))
            total += sum(map(len, group))
    return total


def _peak(*command: object) -> int:
    peak = 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as running:
        while running.poll() is None:
            with suppress(psutil.TimeoutExpired, psutil.NoSuchProcess):
                peak = max(peak, running.memory_info().rss)
                running.wait(0.02)
        assert running.returncode == 0
    return peak
