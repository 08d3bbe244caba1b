import sys
from pathlib import Path
from typing import Any

import msgspec
from click import FloatRange, IntRange, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.report import simulations


@o.protocol
@o.size
@option("--runs", metavar="N", type=IntRange(1), default=10, help="How many dialogues (10).")
@option("--seed", metavar="S", type=int, default=0, help="The same seed gives the same output (0).")
@option("--length", metavar="N", type=IntRange(1), default=20, help="The moves to aim at, on average (20).")
@option(
    "--plant",
    metavar="SHARE",
    type=FloatRange(0, 1),
    default=0,
    help="The chance of an illegal move before each legal one; its field `expect` names the rule.",
)
@o.flag("--agents", "Play through the protocol's decision mechanisms.")
@o.output
@o.given
@o.host
def run(
    protocol: str, size: o.Many, output: Path | None, given: dict[str, Any], host: o.Many, **options: Any
) -> None:
    """Let random agents play. The moves go to standard output as JSON Lines, and a summary to standard error.

    \b
    Examples:
      dialogue simulate fatio --size Agent=3 --size Claim=3 --runs 100 --seed 1 > runs.jsonl
      dialogue simulate haggle --plant 0.1 > faulty.jsonl
    """
    loaded = api.load(protocol)
    simulation = loaded.simulate(o.sizes(size), **options, **given, hosts=o.hosts(host))
    encode = msgspec.json.Encoder().encode_lines
    saving.emit(output, "simulation", (encode(run).decode() for run in simulation), saving.inputs(loaded))
    print("\n".join(simulations.summary(simulation.summary)), file=sys.stderr)
