"""Generates `submit` and `check`: one function, with a branch for each locution.

A branch reads a tidy move directly. Anything else (another spelling, a missing field, a new note)
goes to the form, which tidies the move and comes back, or refuses it.
"""

import ast
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.protocol import MOVE_TIME, Change, Guard, Locution
from dialogue.core.values import reader
from dialogue.referee.generation import pyast
from dialogue.referee.generation.compiled import CompiledRules
from dialogue.referee.generation.effects import Effects
from dialogue.referee.generation.pyast import Code, expression, statements
from dialogue.referee.generation.translate import Names, Translator
from dialogue.referee.runtime import refusals, untidy
from dialogue.referee.runtime.form import Tidy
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
_READ = """
try:
    REQUIRED
    REST
except (LookupError, TypeError, ValueError):
    return RETRY
"""
# Counting a mapping's fields is much quicker than testing their names, and is mostly enough.
_REST_OF_MAPPING = """
size = len(move)
if size != COUNT and "conversation" in move:
    size -= 1
if size == COUNT:
    ABSENT
else:
    OPTIONAL
    if size != COUNT and not KNOWN(move):
        raise KeyError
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
_SMALL = 2**30 - 1  # Python compares integers of one digit fastest


def generate(program: CompiledRules, apply: bool, worded: bool = True) -> Callable[..., Verdict]:
    """`submit`, or without `apply`, `check`. Without `worded`, a guard's refusal has only its rule."""
    python = Translator(program.layout)
    retry = expression(
        "RETRY(FORM, self, move, number, APPLY)",
        RETRY=python.constant(untidy.retry),
        FORM=python.constant(program.form),
        APPLY=python.constant(apply),
    )
    return _function(program, python, None, retry, apply, worded)


def generate_for_structs(
    program: CompiledRules, attributes: Mapping[str, str], unpack: Callable[[Any], dict[str, Any]]
) -> Callable[..., Verdict]:
    """`submit` for structs that have these attributes for their fields. `unpack` turns one into a mapping."""
    python = Translator(program.layout)
    retry = expression("self.submit(UNPACK(move), number)", UNPACK=python.constant(unpack))
    return _function(program, python, attributes, retry, apply=True, worded=True)


def _function(
    program: CompiledRules,
    python: Translator,
    attributes: Mapping[str, str] | None,
    retry: ast.expr,
    apply: bool,
    worded: bool,
) -> Callable[..., Verdict]:
    branches: Code = []
    for locution in program.rules.locutions.values():
        body = _Branch(program, python, locution, attributes).code(retry, apply, worded)
        branches += statements("if locution is A: BODY", A=python.constant(locution), BODY=body)
    spellings, locution_name = python.constant(program.form.spellings), _raw("locution", True, attributes)
    body = statements(_FRAME, SPELLINGS=spellings, LOCUTION=locution_name, BRANCHES=branches, RETRY=retry)
    function: Callable[..., Verdict] = python.module.compile(
        python.module.function("self, move, number=0", body)
    )
    return function


def _raw(field: str, required: bool, attributes: Mapping[str, str] | None) -> ast.expr:
    if attributes is None:
        return expression("move[KEY]" if required else "move.get(KEY)", KEY=ast.Constant(field))
    attribute = attributes.get(field)
    return ast.Attribute(pyast.name("move"), attribute, ast.Load()) if attribute else ast.Constant(None)


class _Branch:
    def __init__(
        self,
        program: CompiledRules,
        python: Translator,
        locution: Locution,
        attributes: Mapping[str, str] | None,
    ) -> None:
        self.program, self.python, self.locution, self.attributes = program, python, locution, attributes
        self.constant = python.constant
        self.names: Names = {local.name: pyast.name(f"p{n}") for n, local in enumerate(locution.locals)}
        self.asks_host = any(x.asks_host(guard.condition) for guard in locution.guards)

    def code(self, retry: ast.expr, apply: bool, worded: bool) -> Code:
        code = self._read(retry) + self._defaults() + self._participants() + self._guards(worded)
        before, verdict = self._verdict()
        code += before
        if apply:
            effects = Effects(self.python, self.locution, self.names)
            counting = statements("self.move_count += 1") if self.program.rules.obligations else []
            code += self._settling() + effects.before + counting + effects.apply
        return code + statements("return A", A=verdict)

    def _read(self, retry: ast.expr) -> Code:
        speaker, *_ = self.locution.locals
        parameters = self.locution.parameters
        required = [speaker, *(each.local for each in parameters if each.required)]
        optional = [each.local for each in parameters if not each.required]
        rest = [line for local in optional for line in self._field(local, required=False)]
        if self.attributes:
            for field in self.attributes:
                if not self.program.form.is_plain(self.locution, field):
                    rest += statements(
                        "if A is not None: raise KeyError", A=_raw(field, False, self.attributes)
                    )
        else:
            rest = statements(
                _REST_OF_MAPPING,
                COUNT=self.constant(len(required) + 1),
                OPTIONAL=rest,
                KNOWN=self.constant(self.program.form.known[self.locution.name].issuperset),
                ABSENT=[
                    line for each in optional for line in statements("A = None", A=self.names[each.name])
                ],
            )
        for name, holder in self.program.form.buried[self.locution.name]:
            rest += statements(
                "if A is None and B is not None and type(move) is not TIDY: raise KeyError",
                A=self.names[name],
                B=self.names[holder],
                TIDY=self.constant(Tidy),
            )
        first = [line for local in required for line in self._field(local, required=True)]
        return statements(_READ, REQUIRED=first, REST=rest, RETRY=retry)

    def _field(self, local: Local, required: bool) -> Code:
        """Takes a value that is plainly fine as it is, and leaves the rest to its reader."""
        type = t.present(local.type)
        parts = {"A": self.names[local.name], "READ": self.constant(reader(type))}
        raw = _raw(local.name, required, self.attributes)
        match type:
            case t.AGENT:
                template = "try: A = AGENTS[RAW]\nexcept KeyError: A = READ(RAW)"
                parts["AGENTS"] = self.constant(self.program.form.agents)
                parts["READ"] = self.constant(self.program.form.read_agent)
            case t.Sort():
                template = "A = STRIP(RAW)\nif not (A and A.isascii()): A = READ(A)"
                parts["STRIP"] = self.constant(str.strip)
            case t.Enum(_, values):
                template = "try: A = VALUES[RAW]\nexcept KeyError: A = READ(RAW)"
                parts["VALUES"] = self.constant({value: value for value in values})
            case t.Ints(low, high):
                template = "A = RAW\nif type(A) is not int or A < LOW or A > HIGH: A = READ(A)"
                parts["LOW"] = self.constant(-_SMALL if low is None else low)
                parts["HIGH"] = self.constant(_SMALL if high is None else high)
            case _:
                template = "A = READ(RAW)"
        if required:
            return statements(template, RAW=raw, **parts)
        body = statements(template, RAW=parts["A"], **parts) + statements(
            "" if self.attributes else "size -= 1"
        )
        return statements("A = RAW\nif A is not None: BODY", RAW=raw, BODY=body, **parts)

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
                test = f"A is not None and {test}" if isinstance(local.type, t.Maybe) else test
                tests.append(expression(test, A=self.names[local.name]))
        outside = ast.BoolOp(ast.Or(), tests) if len(tests) > 1 else tests[0]
        return statements("if self.members and A: return B", A=outside, B=self._call(refusals.outsider))

    def _guards(self, worded: bool) -> Code:
        code = statements("unchecked = ()") if self.asks_host else []
        guards = [guard for guard in self.locution.guards if guard.condition != x.TRUE]
        # Neighbours that differ only in their last alternative (the rules to answer at once) share the rest.
        for shared, group in groupby(
            guards, lambda g: () if x.asks_host(g.condition) else x.disjuncts(g.condition)[:-1]
        ):
            body = [line for guard in group for line in self._guard(guard, len(shared), worded)]
            excuse = self.python.value(x.any_of(*shared), self.names)
            code += statements("if not A: BODY", A=excuse, BODY=body) if shared else body
        return code

    def _guard(self, guard: Guard, skipped: int, worded: bool) -> Code:
        refusal = self._call(refusals.broken, guard) if worded else self.constant(Verdict(False, guard.rule))
        if not x.asks_host(guard.condition):
            condition = self.python.value(x.any_of(*x.disjuncts(guard.condition)[skipped:]), self.names)
            return statements("if not A: return B", A=condition, B=refusal)
        failure = self._call(refusals.host_failed, guard)
        failure.args.append(pyast.name("failure"))
        parts = {"NOT_SUPPLIED": NotSupplied, "HOST_FAILED": HostFailed, "RULE": guard.rule}
        constants = {key: self.constant(value) for key, value in parts.items()}
        code = []
        for part in x.conjuncts(guard.condition):  # what needs no host is judged even if there is none
            condition = self.python.value(part, self.names)
            code += statements(_ASK, CONDITION=condition, REFUSAL=refusal, FAILURE=failure, **constants)
        return code

    def _verdict(self) -> tuple[Code, ast.expr]:
        """A legal move may still be late, or partly unjudged."""
        met = []
        due: dict[str, x.Expr] = {}  # by rule: that the move meets something with this deadline
        for effect in self.locution.effects:
            stores = self.program.rules.stores
            if isinstance(effect, Change) and effect.kind == "meet" and stores[effect.store].deadlines:
                rows = self.python.found(effect.binders, effect.condition, effect.args, self.names)
                met.append(pyast.row([self.constant(store := stores[effect.store]), rows]))
                cells: dict[x.Expr, x.Expr] = dict(zip(store.columns, effect.args, strict=True))
                for timing in store.deadlines:
                    owed = x.all_of(
                        effect.condition,
                        x.Holds(store.name, effect.args),
                        x.rewrite(timing.condition, cells.get),
                    )
                    due[timing.rule] = x.any_of(due.get(timing.rule, x.FALSE), x.exists(effect.binders, owed))
        timed = tuple(each.rule for each in self.locution.guards if MOVE_TIME.name in x.free(each.condition))
        if not met and not timed and not self.asks_host:
            return [], self.constant(LEGAL)
        call = self._call(refusals.accepted)
        unchecked = expression("unchecked" if self.asks_host else "()")
        if timed:
            template = "A + B if TIME is None else A"
            unchecked = expression(template, A=unchecked, B=self.constant(timed), TIME=self.names["time"])
        call.args += [pyast.row(met), unchecked]
        verdict: ast.expr = call
        if not timed and not self.asks_host:  # most moves meet no deadline, and most logs have no times
            if len(due) == 1:
                untimed = self.constant(Verdict(True, unchecked=tuple(due)))
                verdict = expression(
                    "A if TIME is None else B", A=untimed, B=verdict, TIME=self.names["time"]
                )
            pressing = self.python.value(x.any_of(*due.values()), self.names)
            verdict = expression("A if B else C", A=verdict, B=pressing, C=self.constant(LEGAL))
        return statements("verdict = A", A=verdict), pyast.name("verdict")

    def _settling(self) -> Code:
        """Tells whoever follows the deadlines which obligations are about to go: first those that are met."""
        stores, calls = self.program.rules.stores, []
        changes = (each for each in self.locution.effects if isinstance(each, Change) and each.kind != "add")
        for change in sorted(changes, key=lambda each: each.kind != "meet"):
            if stores[change.store].deadlines:
                calls += statements(
                    "self.setting.settling(self, STORE, ROWS, MET)",
                    STORE=self.constant(stores[change.store]),
                    ROWS=self.python.found(change.binders, change.condition, change.args, self.names),
                    MET=self.constant(change.kind == "meet"),
                )
        return statements("if self.setting.settling: BODY", BODY=calls) if calls else []

    def _call(self, function: Callable[..., Verdict], *more: Any) -> ast.Call:
        fields = ast.Dict([self.constant(name) for name in self.names], list(self.names.values()))
        arguments = [pyast.name("self"), self.constant(self.locution), fields, *map(self.constant, more)]
        return ast.Call(self.constant(function), arguments, [])
