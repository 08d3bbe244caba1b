"""Each command as a whole process. Its floor is a process that does nothing, or only decodes the moves."""

import json
import sys
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.sweep import files
from benchmarks.sweep.cases import Case, Job
from benchmarks.sweep.inputs import LONG, SHORT, Inputs, aea_spec, chain_framework, chain_spec
from benchmarks.sweep.reasoning import conjunction
from benchmarks.timing import BARE_LOOP, COMMAND
from dialogue.formats.registry import FORMATS, WRITABLE

_MOVES = 3000


def cases(inputs: Inputs) -> Iterator[Case]:
    def case(
        name: str,
        input: str,
        arguments: Callable[[int], list[object]],
        size: int | None = None,
        floor: Callable[[int], Job] = lambda _: [sys.executable, "-c", ""],
    ) -> Case:
        return Case(f"dialogue {name}", input, lambda n: [COMMAND, *name.split(), *arguments(n)], size, floor)

    def decoding(size: int) -> Job:
        return [sys.executable, "-c", BARE_LOOP, log(size)]

    def spec(size: int) -> object:
        return inputs.file(chain_spec(size), "dlg")

    def folder(size: int) -> object:
        (path := inputs.folder / f"examples-{size}").mkdir()
        for n in range(size):
            (path / f"{n}.txt").write_text(f"assert(a, p{n})\n", encoding="utf-8")
        return path

    def framework(size: int) -> list[object]:
        facts = inputs.file(json.dumps(chain_framework(size)["facts"]), "json")
        return ["grounded-discussion", "--facts", facts, "--set", "thesis=a0"]

    def model(size: int) -> object:
        return inputs.file(
            json.dumps({"worlds": [f"w{n}" for n in range(size)], "atoms": {"p": ["w0"]}}), "json"
        )

    log, two = partial(files.log, inputs, "jsonl", SHORT), ["--size", "Agent=2"]
    for format in FORMATS:
        yield case(
            "check",
            format,
            lambda n, f=format: ["fatio", files.log(inputs, f, SHORT, n), "--jobs", 1],
            _MOVES,
            decoding,
        )
    for format in WRITABLE:
        yield case(
            "convert",
            f"to {format}",
            lambda n, f=format: [log(n), "--to", f, "--protocol", "fatio"],
            _MOVES,
            decoding,
        )
    yield case("simulate", "moves", lambda n: ["fatio", "--runs", n // 20], _MOVES, decoding)
    yield case("draw", "a dialogue", lambda n: ["fatio", inputs.log(LONG, n), "--to", "svg"], 20)
    yield case("test", "files", lambda n: ["fatio", folder(n)], 100)
    yield case("solve", "a chain", framework, 8)
    for name, more in ("show", []), ("lint", []), ("verify", two), ("export", two), ("draw", ["--to", "svg"]):
        yield case(name, "steps of a flow", lambda n, more=more: [spec(n), *more], 8)
    yield case("compare", "steps of a flow", lambda n: [spec(n), spec(n), *two], 8)
    yield case("import", "steps of a flow", lambda n: [inputs.file(aea_spec(n), "yaml")], 8)
    yield case("logic valid", "conjuncts", lambda n: [conjunction(n)], 20)
    yield case("logic check", "worlds", lambda n: [model(n), "(or p (not p))"], 1000)
    yield case("list", "all", lambda _: [])
    yield case("play", "to the first prompt", lambda _: ["fatio"])
    yield case("mcp", "start and stop", lambda _: [])
    yield case("serve", "to its help", lambda _: ["--help"])
