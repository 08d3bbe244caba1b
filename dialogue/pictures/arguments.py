"""A dialogue's argument map. The spec's `map` lines say what each move does to which claims."""

from collections.abc import Iterator
from itertools import product

from msgspec import Struct

from dialogue.checking.observer import JudgedMove
from dialogue.core import types as t
from dialogue.core.acts import LINKS, WITHDRAWS
from dialogue.core.errors import DialogueError
from dialogue.core.names import counted
from dialogue.core.types import Value
from dialogue.core.values import plain
from dialogue.pictures.dialogues import Dialogue
from dialogue.pictures.model import Edge, Graph, Node, few


class Deed(Struct, frozen=True):
    verb: str
    claims: tuple[str, ...]  # one, or the two ends of a link


class Turn(Struct):
    judged: JudgedMove
    speaker: str
    deeds: list[Deed]


def turns(dialogue: Dialogue) -> Iterator[Turn]:
    """The accepted moves. A new referee follows them, since an act reads the state before its move."""
    rules, program = dialogue.rules, dialogue.setting.program
    if not any(each.acts for each in rules.locutions.values()):
        raise DialogueError(f"{rules.name} does not say which moves argue: give its spec `map` lines")
    referee, evaluate = program.referee(dialogue.setting), program.evaluate
    for judged in (each for each in dialogue.moves if each.verdict.ok):
        locution, values = referee.read_move(judged.move)
        deeds = [
            Deed(act.verb, claims)
            for act in locution.acts
            if evaluate(act.condition, referee, values)
            for claims in product(*(_texts(evaluate(e, referee, values), e.type) for e in act.claims))
        ]
        yield Turn(judged, values["speaker"], deeds)
        referee.submit(judged.move)


def graph(dialogue: Dialogue) -> Graph:
    found = Graph(f"{dialogue.name}: the arguments", upwards=True)
    found.notes = ["Numbers are moves.", *dialogue.notes]
    history: dict[str, list[str]] = {}
    links: dict[Deed, list[str]] = {}
    for turn in turns(dialogue):
        for deed in turn.deeds:
            said = f"{turn.judged.number}: {turn.speaker} {deed.verb.replace('-', ' ')}"
            first, *_ = [history.setdefault(claim, []) for claim in deed.claims]
            if len(deed.claims) == 1:
                first.append(said)
            elif deed.verb != WITHDRAWS:
                links.setdefault(deed, []).append(said)
            else:
                for verb in LINKS:
                    links.get(Deed(verb, deed.claims), []).append(said)
    for claim, events in history.items():
        found.nodes[claim] = Node((f"“{claim}”", *few(events, len(events), 8)), "box")
    for link, events in links.items():
        source, target = link.claims
        found.edges.append(Edge(source, target, few(events, len(events), 4), dashed=link.verb == "attacks"))
    if refused := sum(not judged.verdict.ok for judged in dialogue.moves):
        found.notes.append(f"Left out: {counted(refused, 'refused move')}.")
    return found


def _texts(value: Value, type: t.Type) -> list[str]:
    if value is None:
        return []
    return list(map(str, plain(value, type) if t.item_of(type) else [plain(value, type)]))
