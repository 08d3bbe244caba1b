"""Runs all the random checks of the verifier on fresh seeds, and goes on past failures.

python -m tests.oracle --minutes 30
python -m tests.oracle --rerun far 1234
"""

import argparse
import multiprocessing
import os
import sys
import traceback
from collections import Counter
from itertools import cycle
from random import Random
from unittest.mock import patch

import dialogue
from tests.oracle import unbounded
from tests.verify.test_agreement import at_some_sizes, on_random_specs
from tests.verify.test_compare import against_lockstep

PATIENCE = 180  # seconds, after which a seed counts as hung


def agreement(check, effort, endless=None):
    """Checks the first spec from the seed on that is neither dull nor too big."""
    return lambda seed: on_random_specs(check, seed, 1, effort, endless)


def under_way(trial, seed):
    trial.play(seed, 2)
    at_some_sizes(trial, seed)


def lockstep(seed):
    with patch.object(dialogue, "loads", wraps=dialogue.loads) as loads:
        try:
            return Counter(("compare", verdict) for verdict in against_lockstep(seed))
        except Exception as error:
            texts = [call.args[0] for call in loads.call_args_list]
            error.add_note("\nand its mutant\n".join(texts[:1] + texts[1:][-1:]))
            raise


CHECKS = unbounded.CHECKS | {
    "finite": agreement(at_some_sizes, 1500, endless=False),
    "bounded": agreement(at_some_sizes, 1000, endless=True),
    "under-way": agreement(under_way, 1000, endless=False),
    "proofs": agreement(lambda trial, _: trial.check_any_size(way="proof", timeout=2), 500),
    "no-options": agreement(lambda trial, _: trial.check_any_size(timeout=2), 500, endless=False),
    "lockstep": lockstep,
}
TURNS = [*CHECKS, "far", "far", "far-mutant"]  # the specs that are written to be hard get more turns


def attempt(name, seed, pipe):
    try:
        pipe.send((CHECKS[name](seed), None))
    except Exception:
        pipe.send((Counter(), traceback.format_exc(limit=-4)))


def run(name, seed):
    """A tally, and the failure if there is one. A process of its own keeps a crash or a hang to this seed."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=attempt, args=(name, seed, theirs))
    process.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(PATIENCE) else (Counter(), f"no answer in {PATIENCE} s")
    except EOFError:
        process.join()
        return Counter(), f"the process died with status {process.exitcode}"
    finally:
        process.kill()
        process.join()
        ours.close()


def processor_minutes():
    return sum(os.times()[:4]) / 60


def fresh_seeds(names, seed, minutes):
    random = Random(seed)
    for name in cycle(names):
        if processor_minutes() >= minutes:
            return
        yield name, random.randrange(10**9)


def arguments():
    parser = argparse.ArgumentParser(
        prog="python -m tests.oracle", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=1, help="of processor time")
    parser.add_argument("--seed", type=int, default=Random().randrange(10**9), help="gives all other seeds")
    parser.add_argument("--only", action="append", choices=CHECKS, help="runs just this check")
    parser.add_argument("--rerun", nargs=2, metavar=("CHECK", "SEED"), help="runs one seed of one check")
    options = parser.parse_args()
    if options.rerun and not (options.rerun[0] in CHECKS and options.rerun[1].isdecimal()):
        parser.error(f"--rerun takes one of {', '.join(CHECKS)}, and a whole number")
    return options


def main():
    options = arguments()
    if options.rerun:
        jobs = [(options.rerun[0], int(options.rerun[1]))]
    else:
        print(f"--seed {options.seed}", flush=True)
        jobs = fresh_seeds(options.only or TURNS, options.seed, options.minutes)
    runs, judged, failures = Counter(), Counter(), []
    try:
        for name, seed in jobs:
            tally, failure = run(name, seed)
            runs[name] += 1
            judged += tally
            if failure:
                failures.append((name, seed))
                print(f"\nFAILED: python -m tests.oracle --rerun {name} {seed}\n{failure}", flush=True)
    except KeyboardInterrupt:
        print("\ninterrupted")
    print("\njudged in the seeds that passed:")
    labels = {what if isinstance(what, str) else " ".join(what): n for what, n in judged.items()}
    for label in sorted(labels):
        print(f"  {label:44}{labels[label]:>8}")
    print(f"\n{runs.total()} seeds in {processor_minutes():.1f} processor minutes, {len(failures)} failed")
    for name, total in runs.items():
        failed = [str(seed) for check, seed in failures if check == name]
        print(f"  {name:20}{total:>6} run{len(failed):>5} failed  {' '.join(failed)}".rstrip())
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
