"""Untidy logs with many conversations, some of them faulty."""

import json
import random


def fatio(seed, moves=6000):
    rng, lines = random.Random(seed), []
    for n in range(moves):
        locution = rng.choice(["assert"] * 12 + ["question", "justify", "retract", "Challenge"])
        move = {"conversation": rng.choice([str, int])(rng.randrange(1, 20 + n // 10)), "locution": locution}
        move |= {"speaker": rng.choice("ab"), "claim": f"c{rng.randrange(30)}"}
        move |= {"to": "a"} if locution in ("question", "Challenge") else {}
        move |= {"support": "s"} if locution == "justify" or rng.random() < 0.002 else {}
        move |= {"kind": "chatter"} if n > moves // 2 and rng.random() < 0.05 else {}
        lines.append(json.dumps(move) + rng.choice(["\n"] * 50 + ["\r\n", "\n\n"]))
    return "".join(lines)


def jade(seed, messages=600):
    rng, texts = random.Random(seed), []
    for _ in range(messages):
        number = rng.randrange(120)
        act, ends = rng.choice([("request", "as"), ("cfp", "as"), ("agree", "sa"), ("inform", "sa")])
        named = ["fipa-request", "fipa-contract-net", "ours", "theirs"][number % 4]
        named = f":protocol {named}" if rng.random() < 0.9 else ""
        texts.append(f"({act} :sender {ends[0]} :receiver {ends[1]} :conversation-id c{number} {named})\n")
    return "".join(texts)
