"""Generates `submit` and `check`: one function, with a branch for each locution.

A branch has these steps, in this order. Any step before the last two may return a refusal.

1. Read the move's fields into local variables (`fields.py`). An untidy move, such as one with another
   spelling or a missing field, goes to `runtime/untidy.py`, which tidies it and calls again, or refuses it.
2. Fill in the defaults.
3. Check that the agents named are participants.
4. Test the guards.
5. Work out the verdict, which may say that the move is late.
6. Apply the effects (`effects.py`). `check` leaves this step out.

The templates are Python in which each upper-case name stands for a part that is filled in.
"""

import ast
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.protocol import MOVE_TIME, Change, Guard, Locution
from dialogue.referee.generation import pyast
from dialogue.referee.generation.compiled import CompiledRules
from dialogue.referee.generation.effects import Effects
from dialogue.referee.generation.fields import FieldReader
from dialogue.referee.generation.pyast import Code, expression, statements
from dialogue.referee.generation.translate import Names, Translator
from dialogue.referee.runtime import refusals, untidy
from dialogue.referee.runtime.predicates import HostFailed, NotSupplied
from dialogue.referee.verdict import LEGAL, Verdict

_FRAME = """
try:
    locution = SPELLINGS[LOCUTION]
except (LookupError, TypeError):
    locution = None
BRANCHES
return RETRY
"""
_ASK = """
try:
    if not CONDITION:
        return REFUSAL
except NOT_SUPPLIED:
    unchecked += (RULE,)
except HOST_FAILED as failure:
    return FAILURE
"""


def generate(program: CompiledRules, apply: bool, worded: bool = True) -> Callable[..., Verdict]:
    """`submit`, or without `apply`, `check`. Without `worded`, a guard's refusal has only its rule."""
    python = Translator(program.layout)
    retry = expression(
        "RETRY(FORM, self, move, number, APPLY)",
        RETRY=python.constant(untidy.retry),
        FORM=python.constant(program.form),
        APPLY=python.constant(apply),
    )
    return _function(program, python, FieldReader(program.form, python, retry), apply, worded)


def generate_for_structs(
    program: CompiledRules, attributes: Mapping[str, str], unpack: Callable[[Any], dict[str, Any]]
) -> Callable[..., Verdict]:
    """`submit` for structs that have these attributes for their fields. `unpack` turns one into a mapping."""
    python = Translator(program.layout)
    retry = expression("self.submit(UNPACK(move), number)", UNPACK=python.constant(unpack))
    reader = FieldReader(program.form, python, retry, attributes)
    return _function(program, python, reader, apply=True, worded=True)


def _function(
    program: CompiledRules, python: Translator, reader: FieldReader, apply: bool, worded: bool
) -> Callable[..., Verdict]:
    branches: Code = []
    for locution in program.rules.locutions.values():
        body = _Branch(program, python, locution).code(reader, apply, worded)
        branches += statements("if locution is A: BODY", A=python.constant(locution), BODY=body)
    body = statements(
        _FRAME,
        SPELLINGS=python.constant(program.form.spellings),
        LOCUTION=reader.raw("locution", required=True),
        BRANCHES=branches,
        RETRY=reader.retry,
    )
    name = python.module.function("self, move, number=0", body)
    function: Callable[..., Verdict] = python.module.compile(name)
    return function


class _Branch:
    """The code for one locution."""

    def __init__(self, program: CompiledRules, python: Translator, locution: Locution) -> None:
        self.program = program
        self.python = python
        self.locution = locution
        self.constant = python.constant
        self.names: Names = {local.name: pyast.name(f"p{n}") for n, local in enumerate(locution.locals)}
        self.asks_host = any(x.asks_host(guard.condition) for guard in locution.guards)

    def code(self, reader: FieldReader, apply: bool, worded: bool) -> Code:
        code = reader.code(self.locution, self.names)
        code += self._defaults()
        code += self._participants()
        code += self._guards(worded)
        preparation, verdict = self._verdict()
        code += preparation
        if apply:
            effects = Effects(self.python, self.locution, self.names)
            code += self._settling()
            code += effects.before
            if self.program.rules.obligations:
                code += statements("self.move_count += 1")
            code += effects.apply
        return code + statements("return A", A=verdict)

    def _defaults(self) -> Code:
        code = []
        for parameter in self.locution.parameters:
            if default := parameter.default:
                name = self.names[parameter.name]
                body = statements("A = B", A=name, B=self.python.value(default, self.names))
                if isinstance(default.type, t.Maybe):
                    body += statements(
                        "if A is None: return B", A=name, B=self._call(refusals.missing, parameter)
                    )
                code += statements("if A is None: BODY", A=name, BODY=body)
        return code

    def _participants(self) -> Code:
        tests = []
        for local in self.locution.locals:
            if t.AGENT in (t.present(local.type), t.item_of(local.type)):
                test = "not self.members.issuperset(A)" if t.item_of(local.type) else "A not in self.members"
                if isinstance(local.type, t.Maybe):
                    test = f"A is not None and {test}"
                tests.append(expression(test, A=self.names[local.name]))
        outside = ast.BoolOp(ast.Or(), tests) if len(tests) > 1 else tests[0]
        return statements("if self.members and A: return B", A=outside, B=self._call(refusals.outsider))

    def _guards(self, worded: bool) -> Code:
        code = statements("unchecked = ()") if self.asks_host else []
        guards = [guard for guard in self.locution.guards if guard.condition != x.TRUE]
        # Neighbouring guards may differ only in their last alternative, as the rules to answer at once do.
        # The alternatives that they share are then tested once for all of them.
        for shared, group in groupby(guards, _leading_alternatives):
            body = [line for guard in group for line in self._guard(guard, len(shared), worded)]
            if shared:
                body = statements(
                    "if not A: BODY", A=self.python.value(x.any_of(*shared), self.names), BODY=body
                )
            code += body
        return code

    def _guard(self, guard: Guard, skipped: int, worded: bool) -> Code:
        """Tests the guard, without its first `skipped` alternatives, which are known to be false."""
        refusal = self._call(refusals.broken, guard) if worded else self.constant(Verdict(False, guard.rule))
        if not x.asks_host(guard.condition):
            condition = self.python.value(x.any_of(*x.disjuncts(guard.condition)[skipped:]), self.names)
            return statements("if not A: return B", A=condition, B=refusal)
        failure = self._call(refusals.host_failed, guard)
        failure.args.append(pyast.name("failure"))
        parts = {"NOT_SUPPLIED": NotSupplied, "HOST_FAILED": HostFailed, "RULE": guard.rule}
        constants = {key: self.constant(value) for key, value in parts.items()}
        code = []
        # Each part is tested alone, so that those that need no host are judged even if there is none.
        for part in x.conjuncts(guard.condition):
            condition = self.python.value(part, self.names)
            code += statements(_ASK, CONDITION=condition, REFUSAL=refusal, FAILURE=failure, **constants)
        return code

    def _verdict(self) -> tuple[Code, ast.expr]:
        """The code that prepares the verdict on a legal move, and that verdict. The move may be late."""
        met, meets_deadline = self._deadlines()
        guards = self.locution.guards
        timed_rules = tuple(guard.rule for guard in guards if MOVE_TIME.name in x.free(guard.condition))
        has_uncertain_guards = bool(timed_rules) or self.asks_host
        if not met and not has_uncertain_guards:
            return [], self.constant(LEGAL)
        unchecked = expression("unchecked" if self.asks_host else "()")
        if timed_rules:
            template = "A + B if TIME is None else A"
            unchecked = expression(
                template, A=unchecked, B=self.constant(timed_rules), TIME=self.names["time"]
            )
        call = self._call(refusals.accepted)
        call.args += [pyast.row(met), unchecked]
        verdict = call if has_uncertain_guards else self._only_if_needed(call, meets_deadline)
        return statements("verdict = A", A=verdict), pyast.name("verdict")

    def _deadlines(self) -> tuple[list[ast.expr], dict[str, x.Expr]]:
        """The obligations with deadlines that the move may meet.

        First come pairs of a store and its rows. Second, for each deadline's rule, comes the condition
        that the move meets an obligation under that rule.
        """
        stores = self.program.rules.stores
        met = []
        conditions: dict[str, x.Expr] = {}
        for effect in self.locution.effects:
            if not (isinstance(effect, Change) and effect.kind == "meet" and stores[effect.store].deadlines):
                continue
            store = stores[effect.store]
            rows = self.python.found(effect.binders, effect.condition, effect.args, self.names)
            met.append(pyast.row([self.constant(store), rows]))
            cells: dict[x.Expr, x.Expr] = dict(zip(store.columns, effect.args, strict=True))
            for timing in store.deadlines:
                applies = x.rewrite(timing.condition, cells.get)
                owed = x.all_of(effect.condition, x.Holds(store.name, effect.args), applies)
                so_far = conditions.get(timing.rule, x.FALSE)
                conditions[timing.rule] = x.any_of(so_far, x.exists(effect.binders, owed))
        return met, conditions

    def _only_if_needed(self, verdict: ast.expr, meets_deadline: dict[str, x.Expr]) -> ast.expr:
        """Most moves meet no deadline, and most logs have no times. Both cases get a ready-made verdict."""
        if len(meets_deadline) == 1:
            untimed = self.constant(Verdict(True, unchecked=tuple(meets_deadline)))
            verdict = expression("A if TIME is None else B", A=untimed, B=verdict, TIME=self.names["time"])
        meets_any = self.python.value(x.any_of(*meets_deadline.values()), self.names)
        return expression("A if B else C", A=verdict, B=meets_any, C=self.constant(LEGAL))

    def _settling(self) -> Code:
        """Tells whoever follows the deadlines which obligations are about to go: first those that are met."""
        stores = self.program.rules.stores
        calls = []
        changes = [effect for effect in self.locution.effects if isinstance(effect, Change)]
        removals = [change for change in changes if change.kind != "add"]
        for change in sorted(removals, key=lambda change: change.kind != "meet"):
            if stores[change.store].deadlines:
                calls += statements(
                    "self.setting.settling(self, STORE, ROWS, MET)",
                    STORE=self.constant(stores[change.store]),
                    ROWS=self.python.found(change.binders, change.condition, change.args, self.names),
                    MET=self.constant(change.kind == "meet"),
                )
        return statements("if self.setting.settling: BODY", BODY=calls) if calls else []

    def _call(self, function: Callable[..., Verdict], *more: Any) -> ast.Call:
        """Calls a function of `refusals.py` with the state, the locution and the move's values by name."""
        fields = ast.Dict([self.constant(name) for name in self.names], list(self.names.values()))
        arguments = [pyast.name("self"), self.constant(self.locution), fields, *map(self.constant, more)]
        return ast.Call(self.constant(function), arguments, [])


def _leading_alternatives(guard: Guard) -> Sequence[x.Expr]:
    """All but the last. A guard that asks a host shares none, since each of its parts is tested alone."""
    return () if x.asks_host(guard.condition) else x.disjuncts(guard.condition)[:-1]
