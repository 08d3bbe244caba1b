"""Each parser, with what it should read. Any other input gives a result, or an error with its place."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random

import dialogue
from dialogue import logic
from dialogue.formats.registry import FORMATS, WRITABLE
from dialogue.hosts import Conversation
from dialogue.language.loading import library
from dialogue.transcripts.convert import Conversion
from dialogue.transcripts.facts import read_facts
from dialogue.transcripts.reading import Reading

ROOT = Path(__file__).parent.parent
_DEBATE, _ROOF = ROOT / "protocols/fatio/restaurant.txt", ROOT / "protocols/fipa-contract-net/roof.acl"
_TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|\[[^][]*\]|[\w-]+|\s+|.')
_ODD = [
    *rb'null true [] {} [[]] "" " " "\ud800" "\u0000" -1 0 1e999 NaN () ( ) " \ # : , < & none'.split(),
    *(each.encode() for each in ("", "\n", "\0", "²", "٣", "\u2028", "9" * 20, "9" * 5000, "(" * 2000)),
    *(b"\xff", b"[" * 600 + b"]" * 600, b'"9999-12-31T23:59:59-23:59"', b'"0001-01-01T00:00:00+23:59"'),
]


def damaged(data: bytes, rng: Random) -> bytes:
    """Whole tokens are changed, which gets further into a parser than changing bytes does."""
    tokens = _TOKEN.findall(data) or [b""]
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        tokens[at] = rng.choice(rng.choice([tokens, _ODD])) + rng.choice([b"", b"", tokens[at]])
    return b"".join(tokens)


class Target:
    """`place` is a pattern that every error must contain, with FILE for the file's name."""

    def __init__(
        self, read: Callable[[Path], object], samples: Callable[[], Iterable[str]], place: str = "FILE"
    ) -> None:
        self._read, self._place = read, place
        self.samples = cache(lambda: [each.encode() for each in samples()])

    def accepts(self, data: bytes, path: Path) -> bool:
        path.write_bytes(data)
        try:
            self._read(path)
        except dialogue.DialogueError as error:
            assert re.search(self._place.replace("FILE", re.escape(str(path))), str(error)), (
                f"no place in: {error}"
            )
            return False
        return True


def _files(*patterns: str) -> list[str]:
    return [path.read_text("utf-8") for each in patterns for path in sorted(ROOT.glob(each))]


def _block(page: str, name: str) -> str:
    return _files(f"docs/{page}")[0].partition(f" {name}\n")[2].partition("```")[0]


def _converted(path: Path, format: str) -> str:
    rules = dialogue.load("fatio").rules if path == _DEBATE else None
    return "".join(Conversion(path, rules, lambda _: [], Reading()).text(FORMATS[format]))


def _spec(path: Path) -> None:
    protocol = dialogue.load(path)
    with suppress(dialogue.DialogueError):  # it may need parameters or facts
        protocol.referee().legal_moves("a")


def _log(protocol: str) -> Callable[[Path], None]:
    def read(path: Path) -> None:
        loaded = dialogue.load(protocol)
        loaded.check(path)
        format = WRITABLE[path.stat().st_size % len(WRITABLE)]
        "".join(Conversion(path, loaded.rules, lambda _: [], Reading()).text(FORMATS[format]))

    return read


def _facts(path: Path) -> None:
    facts = read_facts(path)
    with suppress(
        dialogue.DialogueError
    ):  # these errors name a fact and its row, since Python gives facts too
        dialogue.load("grounded-discussion").referee(facts=facts, parameters={"thesis": "a"})


def _json(path: Path) -> object:
    """A snapshot comes as data, so what is not JSON stands for itself."""
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return path.read_bytes()


def _conversations() -> Iterable[Conversation]:
    for name, path in ("fatio", _DEBATE), ("fipa-contract-net", _ROOF):
        moves = list(map(json.loads, _converted(path, "jsonl").splitlines()[:4]))
        roles = dict.fromkeys(dialogue.load(name).rules.roles, moves[0]["speaker"])
        conversation = Conversation(name, id="c", clock=lambda: 0, roles=roles)
        for move in moves:
            conversation.submit(move | {"conversation": "c"})
        conversation.close()
        yield conversation


def _protocol_of(path: Path) -> dialogue.Protocol:
    return dialogue.load("fatio" if b"DOS" in path.read_bytes() else "fipa-contract-net")


def _referee(path: Path) -> None:
    referee = _protocol_of(path).restore(_json(path))
    json.dumps([referee.snapshot(), referee.obligations()])
    for move in referee.legal_moves("a"):
        referee.submit(move)


def _conversation(path: Path) -> None:
    conversation = Conversation.restore(_protocol_of(path), _json(path), clock=lambda: 1)
    conversation.submit({"speaker": "a", "locution": "assert", "claim": "z"})
    json.dumps([conversation.snapshot(), conversation.state(), conversation.moves("a")])


def _model(path: Path) -> None:
    model = logic.Model.load(path)
    assert logic.Model.from_json(model.to_json()).worlds == model.worlds


_SNAPSHOT = "cannot restore this snapshot: "
TARGETS = {
    "spec": Target(
        _spec, lambda: (path.read_text("utf-8") for path in library.bundled().values()), r"FILE|\.dlg:\d"
    ),
    "paper": Target(_log("fatio"), lambda: _files("protocols/fatio/*.txt")),
    "records": Target(
        _log("fatio"), lambda: (_converted(_DEBATE, each) for each in ("jsonl", "json", "csv", "tsv"))
    ),
    "acl": Target(_log("fipa-contract-net"), lambda: _files("protocols/fipa-contract-net/*.acl")),
    "kqml": Target(_log("kqml-ask"), lambda: _files("protocols/kqml-ask/*.kqml")),
    "xml": Target(_log("fipa-contract-net"), lambda: [_converted(_ROOF, "acl-xml")]),
    "times": Target(
        lambda path: dialogue.load("fipa-contract-net").check(_ROOF, times=[path]),
        lambda: ["n\ttime\n1\t2024-01-01T10:00:00Z\n2\t1700000000\n", "1, 2024-01-01 10:00:00.5+02:00\n"],
    ),
    "facts": Target(
        _facts, lambda: [*_files("protocols/*/*.apx"), '{"arg": ["a", "b"], "att": [["a", "b"]]}']
    ),
    "referee": Target(
        _referee, lambda: (json.dumps(each._referee.snapshot()) for each in _conversations()), _SNAPSHOT
    ),
    "conversation": Target(
        _conversation, lambda: (json.dumps(each.snapshot()) for each in _conversations()), _SNAPSHOT
    ),
    "formula": Target(
        lambda path: logic.valid(path.read_bytes().decode(errors="surrogateescape"), 1),
        lambda: ['(implies (Bel a (or p "q r")) (not (Does (agent-identifier :name b) (Goal a (f 1)))))'],
        "formula",
    ),
    "model": Target(_model, lambda: [_block("logic.md", "door.json")]),
    "minds": Target(
        lambda path: dialogue.load("fatio").check(_DEBATE, minds=path),
        lambda: [_block("minds.md", "minds.json"), *_files("protocols/*/*.minds.json")],
    ),
    "aea": Target(dialogue.import_aea, lambda: [_block("import.md", "lend.yaml")]),
}
