"""The machine by which an agent comes to speak."""

from dialogue.core.errors import DialogueError
from dialogue.core.mechanisms import Place
from dialogue.core.protocol import Rules
from dialogue.pictures.model import Edge, Graph, Node


def graph(rules: Rules) -> Graph:
    if not (machine := rules.machine):
        raise DialogueError(f"{rules.name} declares no mechanisms, so there is no agent's machine to draw")
    found = Graph(f"{rules.name}: an agent's mechanisms")
    found.notes.append("Dashed: a decision. Solid: a transition rule, and whom it moves if a move is spoken.")
    for each in sorted(machine.mechanisms.values(), key=lambda each: each.name != machine.start.mechanism):
        deciding = Place(each.name)
        found.nodes[deciding] = Node(
            (each.name, each.title), "start" if deciding == machine.start else "plain"
        )
        for place in (Place(each.name, output) for output in each.outputs):
            found.nodes[place] = Node((str(place),), "box")
            found.edges.append(Edge(deciding, place, dashed=True))
    for rule in machine.transitions:
        is_spoken = rule.source.output and rule.source.output.kind == "utter"
        label = f"{rule.name}: {rule.who}" if is_spoken else rule.name
        found.edges.append(Edge(rule.source, rule.target, (label,)))
    return found
