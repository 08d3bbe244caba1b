"""Breaks each bundled spec in every small way, to show that its examples and properties would notice."""

import re
from contextlib import suppress
from functools import cache

import pytest

import dialogue
from dialogue.checking import expectations
from dialogue.core.properties import BUILT_IN
from dialogue.language.diagnostics import Diagnostics
from dialogue.language.loading import library
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse
from dialogue.referee.presentation import wording
from tests.helpers import ROOT, example_setting

# The mutants that nothing catches, as {protocol: {mutant: reason}}.
ALREADY_OWED = "Whoever is asked owes an answer, so the cancel has recorded that debt already."
DEBT = "flow without add debtor-at-cancel(speaker, speaker)"
SURVIVORS = {
    "fipa-brokering": {f"{DEBT} if cancelled-at(speaker, asked)": ALREADY_OWED},
    "fipa-query": {DEBT: ALREADY_OWED},
    "fipa-request": {DEBT: ALREADY_OWED},
    "fipa-request-when": {DEBT: ALREADY_OWED},
}

# Within bounds that are chosen, a search is enough. Otherwise each true property of a mutant waits for z3.
BOUNDS = {"Int": "0..3", "Time": 2, "Term": 1}

# Guards, effects and timings. `at any time` and `before the end` are left alone, since they only name a rule.
DROPPED = s.Guard | s.Change | s.Assign | s.KeepTurn | s.OutOfTurn | s.Timing
NEVER_MET = "is never met"


def edits(declaration):
    """Each mutation, as what it does and the new text of the nodes that it replaces."""
    for clause in declaration.clauses:
        if isinstance(clause, DROPPED) and not clause.words.endswith(": before the end"):
            yield f"without {clause.words}", [(clause, "")]
        elif isinstance(clause, s.Edge):
            sources = ", ".join(state.text for state in clause.sources)
            for action in clause.actions:
                if isinstance(action, DROPPED):
                    yield f"from {sources} without {action.words}", [(action, "")]
        elif isinstance(clause, s.MetBy):
            condition = clause.condition.words if clause.condition else ""
            for answer in clause.answers:
                others = " or ".join(other.text for other in clause.answers if other is not answer)
                line = f"met by {others} {condition}" if others else ""
                yield f"without met by {answer.words} {condition}".strip(), [(clause, line)]
    # An obligation with no `met by` line might not compile, so the lines stay, and never apply.
    if lines := s.only(s.MetBy, declaration.clauses):
        yield NEVER_MET, [(line, f"met by {line.answers[0].text} if false") for line in lines]


@cache
def mutants(name):
    """Those that compile, by description. Only the spec's own lines change, not those that it extends."""
    source = library.read(library.find(name))
    declarations = parse(source, Diagnostics()).declarations
    # A rule's text without its guard is an error, which would hide the mutant that drops the guard.
    texts = [(line, "") for line in s.only(s.Wording, declarations)]
    found = {}
    for declaration in declarations:
        for change, replacements in edits(declaration):
            text = source.text
            for node, new in sorted(replacements + texts, key=lambda each: -each[0].place.start):
                text = text[: node.place.start] + new + text[node.place.end :]
            label = f"{declaration.words.partition('(')[0]} {change}"
            while label in found:
                label += ", again"
            with suppress(dialogue.SpecError):
                found[label] = dialogue.loads(text)
    return found


def fails_an_example(protocol):
    folder = ROOT / "protocols" / protocol.name
    return bool(expectations.run(protocol.program, folder).failures)


@cache
def verdicts(protocol, *properties):
    """With two agents, or one for each role, and one value of every other sort or the examples' own."""
    sizes = {"Agent": max(2, len(protocol.rules.roles))} | BOUNDS
    result = protocol.verify(sizes=sizes, only=properties, timeout=600, **example_setting(protocol.name))
    return [(each.verdict, each.known) for each in result.properties]


def changes(mutant, *properties):
    """An `unknown` settles nothing, so it must not pass for a catch."""
    pairs = zip(verdicts(dialogue.load(mutant.name), *properties), verdicts(mutant, *properties), strict=True)
    return any(before != after and "unknown" not in (before[0], after[0]) for before, after in pairs)


def changes_a_verdict(mutant):
    """One search decides all the invariants. The other properties may need z3, so each waits its turn."""
    own = mutant.rules.claims.properties
    invariants = [each.name for each in own if each.kind == "always"]
    if invariants and changes(mutant, *invariants):
        return True
    others = [each.name for each in own if each.kind != "always"]
    return any(changes(mutant, each) for each in [*others, *reversed(BUILT_IN)])


@pytest.fixture(autouse=True)
def without_advice(monkeypatch):
    """No example states what a refusal lists as legal, and the code for that is half of a mutant's cost."""
    monkeypatch.setattr(wording, "legal_now", lambda *_, **__: "")


@pytest.mark.parametrize("name", dialogue.protocols())
def test_every_mutant_is_caught_by_an_example_or_a_property(name):
    assert mutants(name)
    assert not fails_an_example(dialogue.load(name))  # or every mutant would seem to be caught
    survivors = {
        label
        for label, mutant in mutants(name).items()
        if not fails_an_example(mutant) and not changes_a_verdict(mutant)
    }
    assert survivors == set(SURVIVORS.get(name, ()))


@pytest.mark.parametrize("name", dialogue.protocols())
def test_properties_alone_catch_an_obligation_that_cannot_be_met(name):
    unmeetable = [mutant for label, mutant in mutants(name).items() if label.endswith(NEVER_MET)]
    own = re.findall(r"(?m)^obligation ", library.read(library.find(name)).text)
    assert len(unmeetable) == len(own)
    for mutant in unmeetable:
        # In a deliberation a debtor can always leave, and so it can always finish.
        catcher = "voters-can-confirm" if name == "deliberation" else "can-finish"
        assert changes(mutant, catcher) and verdicts(mutant, catcher)[0][0] == "violated"
