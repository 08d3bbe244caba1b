"""Each translation of the core, as a function from conditions to whether they hold at the start.

The conditions are about variables, so that no translation can fold them away as constants.
"""

import re
import shutil
import subprocess

import pytest
from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.budget import Budget
from dialogue.core.properties import Claims, Property
from dialogue.referee.program import Program
from dialogue.verify import promela
from dialogue.verify.explicit import ExplicitSpace
from dialogue.verify.instance import Instance
from dialogue.verify.proof.system import System
from dialogue.verify.start import from_setting
from dialogue.verify.symbolic.space import SymbolicSpace
from dialogue.verify.unbounded import values as v
from dialogue.verify.unbounded.dialogue import UnknownDialogue
from dialogue.verify.vocabulary import Vocabulary
from tests.oracle.interpreter import Interpreter

SIZES = {"Agent": 2, "Seq": 2}


class Subject:
    """A protocol's rules, with what the translations need beside them."""

    def __init__(self, rules, conditions):
        properties = tuple(Property(f"p{n}", "always", "", each) for n, each in enumerate(conditions))
        self.rules = replace(rules, claims=Claims(properties))
        self.conditions = conditions
        self.program = Program(self.rules)
        self.start = from_setting(self.program)
        self.vocabulary = Vocabulary(self.rules, self.start, properties)
        self.budget = Budget(60, 1024)


def oracle(subject):
    interpreter = Interpreter(subject.rules)
    return [interpreter.value(each, interpreter.start, {}) for each in subject.conditions]


def referee(subject):
    state = subject.start.referee(subject.program, {})
    return [subject.program.evaluate(each, state, {}) for each in subject.conditions]


def explicit(subject):
    return _searched(ExplicitSpace, subject)


def symbolic(subject):
    return _searched(SymbolicSpace, subject)


def _searched(kind, subject):
    space = kind(subject.program, Instance(subject.vocabulary, SIZES), subject.budget)
    space.explore()
    assert space.count(space.reachable) == 1
    return [bool(space.where(each)) for each in subject.conditions]


def spin(subject, folder):
    """SPIN prints the guard of each exported assertion, which holds where the condition does not."""
    if not shutil.which("spin"):
        promela.export(subject.program, subject.start, SIZES)
        pytest.skip("the export was written, but only spin can evaluate it")
    text = promela.export(subject.program, subject.start, SIZES)
    declarations = text[: text.index("active proctype")]
    guards = re.findall(r"d_step \{ (.*) -> assert\(false\) \}", text)
    prints = "".join(f'printf("holds %d\\n", !({guard}));\n' for guard in guards)
    (folder / "model.pml").write_text(f"{declarations}init {{\n{prints}}}\n")
    done = subprocess.run(["spin", "model.pml"], cwd=folder, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return [answer == "1" for answer in re.findall(r"holds (\d)", done.stdout)]


def proof(subject):
    """The variables are unknowns that equal their starting values."""
    system = System(subject.rules, subject.start, subject.vocabulary.actions, {}, subject.budget)
    for name, variable in subject.rules.variables.items():
        now, first = system.now.variable(name), system.first.variable(name)
        system.logic.assume(system.logic.same(now, first, variable.type))
    return [_decided(lambda each: system.impossible(system.truth(each)), each) for each in subject.conditions]


def unbounded(subject):
    """As in `proof`. The unknowns must also read back from a model as the starting values."""
    dialogue = UnknownDialogue(subject.program, subject.vocabulary, None, subject.budget)
    (state,) = dialogue.states
    for name, variable in subject.rules.variables.items():
        unknown = dialogue.unknown(variable.type)
        dialogue.add(v.same(unknown, state.variables[name]))
        state.variables[name] = unknown
    model = dialogue.find(True)
    for name, variable in subject.rules.variables.items():
        assert model.value(state.variables[name], variable.type) == variable.start.value

    def is_impossible(condition):
        return dialogue.find(state.truth(condition, {})) is False

    return [_decided(is_impossible, each) for each in subject.conditions]


def _decided(is_impossible, condition):
    """None unless z3 rules out exactly one of the condition and its negation."""
    never, always = is_impossible(condition), is_impossible(x.Not(condition))
    return always if always != never else None
