"""An argument map in the Argument Interchange Format, as the JSON that AIFdb gives."""

from datetime import UTC, datetime
from typing import Any

from dialogue.core.acts import LINKS, WITHDRAWS
from dialogue.pictures.arguments import Deed, turns
from dialogue.pictures.dialogues import Dialogue
from dialogue.report import findings

_SCHEMES = {"supports": ("RA", "Default Inference"), "attacks": ("CA", "Default Conflict")}
_FORCES = {
    "asserts": "Asserting", "questions": "Pure Questioning", "challenges": "Challenging",
    "concedes": "Agreeing", "supports": "Arguing", "attacks": "Disagreeing",
}  # fmt: skip


def document(dialogue: Dialogue) -> dict[str, Any]:
    nodeset, previous = _Nodeset(), None
    for turn in turns(dialogue):
        said = nodeset.locution(turn.speaker, findings.move(turn.judged.move, dialogue.rules))
        reply = nodeset.node("TA", "Default Transition", previous, said) if previous else said
        for deed in turn.deeds:
            # A claim is anchored in its locution, and a link between claims in the step that led there.
            anchor = said if len(deed.claims) == 1 else reply
            for target in nodeset.targets(deed):
                nodeset.node("YA", _FORCES.get(deed.verb, "Default Illocuting"), anchor, target)
        previous = said
    return {"nodes": nodeset.nodes, "edges": nodeset.edges, "locutions": nodeset.locutions}


class _Nodeset:
    def __init__(self) -> None:
        self.nodes: list[dict[str, Any]] = []
        self.edges: list[dict[str, Any]] = []
        self.locutions: list[dict[str, Any]] = []
        self._known: dict[str | Deed, str] = {}
        self._people: dict[str, str] = {}
        self._now = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}"  # AIFdb's is when a node was made

    def node(self, type: str, text: str, source: str | None = None, target: str | None = None) -> str:
        id = str(len(self.nodes) + 1)
        self.nodes.append({"nodeID": id, "text": text, "type": type, "timestamp": self._now})
        for one, other in [(source, id), (id, target)] if source else ():
            self.edges.append(
                {"edgeID": str(len(self.edges) + 1), "fromID": one, "toID": other, "formEdgeID": None}
            )
        return id

    def locution(self, speaker: str, move: str) -> str:
        id = self.node("L", f"{speaker} : {move}")
        person = self._people.setdefault(speaker, str(len(self._people) + 1))
        unknown = dict.fromkeys(("start", "end", "source"))
        self.locutions.append({"nodeID": id, "personID": person, "timestamp": self._now, **unknown})
        return id

    def targets(self, deed: Deed) -> list[str]:
        """The nodes that the deed is about. Each claim and each link has one."""
        known = self._known
        if deed.verb == WITHDRAWS and len(deed.claims) == 2:
            return [known[link] for verb in LINKS if (link := Deed(verb, deed.claims)) in known]
        for claim in deed.claims:
            if claim not in known:
                known[claim] = self.node("I", claim)
        if len(deed.claims) == 1:
            return [known[deed.claims[0]]]
        if deed not in known:
            known[deed] = self.node(*_SCHEMES[deed.verb], *(known[claim] for claim in deed.claims))
        return [known[deed]]
