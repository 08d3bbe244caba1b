"""How referees, verdicts and the verifier's results show themselves in a notebook."""

from itertools import islice

from dialogue.pictures import flows, sequences
from dialogue.pictures.model import Figure, Graph, Node, few
from dialogue.referee.presentation.wording import describe, describe_row
from dialogue.referee.referee import Referee
from dialogue.referee.verdict import Verdict
from dialogue.verify.results import Finding, Verification

_ROWS = 8


def figure(thing: Referee | Verdict | Finding | Verification) -> Figure:
    match thing:
        case Referee():
            return _referee(thing)
        case Verdict():
            title = "accepted" if thing.ok else "refused"
            if thing.late:
                title += f", but late under {thing.rule}"
            if not thing.ok:
                title += f" under {thing.rule}"
            label = tuple(filter(None, [thing.reason, thing.legal_now])) or ("The move is legal.",)
            return Graph(title, {0: Node(label, "box", marked=bool(thing.rule))})
        case Finding():
            return _finding(thing, _verdict(thing), [])
    verdicts = [_verdict(each) for each in thing.properties]
    violated = [each for each in thing.properties if each.verdict == "violated"]
    if not violated:
        return Graph(thing.protocol, notes=verdicts)
    worst = min(violated, key=lambda each: each.known)
    return _finding(worst, thing.protocol, [*verdicts, f"Below is the violation of {worst.name}."])


def _verdict(finding: Finding) -> str:
    known = " (known)" if finding.known else ""
    return f"{finding.name}: {finding.verdict}{known}"


def _finding(finding: Finding, title: str, notes: list[str]) -> Figure:
    if finding.trace:
        return sequences.of_finding(finding, title, [*notes, finding.explanation])
    return Graph(title, {0: Node((finding.explanation,), "box", marked=finding.fails)}, notes=notes)


def _referee(referee: Referee) -> Graph:
    """Its stores, beside its flow with the present states marked."""
    rules = referee.program.rules
    found = flows.machine(rules, rules.flow) if rules.flow else Graph("")
    found.title = ": ".join(filter(None, [rules.name, referee.status, referee.outcome]))
    values = {n: referee.value(n) for n in rules.variables}
    if rules.flow:
        present = {row[1] for row in referee.rows(flows.PHASE)} if rules.flow.other else {values[flows.PHASE]}
        for state in present:
            found.nodes[state] = Node((state, "NOW"), found.nodes[state].shape, marked=True)
    if values:
        label = tuple(
            f"{name} = {describe(value, rules.variables[name].type)}" for name, value in values.items()
        )
        found.nodes[0] = Node(label, "box")
    for n, store in enumerate(rules.stores.values(), 1):
        if rows := referee.rows(store.name):
            newest = (describe_row(row, store) for row in islice(reversed(rows), _ROWS))
            owed = store in rules.debts
            found.nodes[n] = Node(
                (store.name + " (owed)" * owed, *few(newest, len(rows), _ROWS)), "box", owed
            )
    return found
