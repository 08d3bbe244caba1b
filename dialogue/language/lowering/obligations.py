"""Lowers obligations: a store of what is owed, guards that put it first, and effects that clear it."""

from typing import assert_never

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core import types as t
from dialogue.core.expressions import Expr, Local
from dialogue.core.protocol import OPENED, SPEAKER, Change, Guard, Timing
from dialogue.language.lowering import signatures
from dialogue.language.lowering.roles import Roles
from dialogue.language.lowering.signatures import Signature
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import sentences
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.scope import MISTAKE, Binder, Scope
from dialogue.language.typechecking.state import viewers


class Obligation:
    def __init__(
        self,
        check: Checker,
        declaration: s.Obligation,
        roles: Roles,
        dropped: set[str],
        locutions: dict[str, Signature],
    ) -> None:
        self.check = check
        store = check.symbols.stores[declaration.name.text]
        scope = Scope.of(store.columns)
        clauses = declaration.clauses
        for clause in clauses:
            if not isinstance(clause, s.Timing | s.MetBy | s.SeenBy | s.MayLapse):
                hint = (
                    "Write `met by ...`, `seen by ...`, or `RULE:` and at once, within, by or before the end."
                )
                check.error(clause, "misplaced", "an obligation cannot say this", hint)
        self.answers = [
            (signature.name.text, answer, met_by.condition)
            for met_by in s.only(s.MetBy, clauses)
            for answer in met_by.answers
            for signature in self._meant(answer, locutions)
        ]
        timed = [clause for clause in s.only(s.Timing, clauses) if clause.rule.text not in dropped]
        self.timed = [(clause, self._timing(clause, scope)) for clause in timed]
        timings = tuple(timing for _, timing in self.timed)
        self.by_role = bool(store.columns) and store.columns[0].type == roles.type
        if store.columns and not self.by_role and store.columns[0].type not in (t.AGENT, t.NOTHING):
            hint = "Make the first column `debtor: Agent`, or `debtor: Role`."
            check.error(declaration.columns.items[0], "type", "an obligation starts with who owes it", hint)
        debtor = store.columns[0] if store.columns else MISTAKE
        self.store = check.symbols.stores[store.name] = replace(
            store,
            seen_by=viewers(check, clauses, scope),
            debtor=roles.holder(debtor) if self.by_role else debtor,
            timings=timings,
            met_by=tuple(dict.fromkeys(name for name, _, _ in self.answers)),
            lapses=any(isinstance(clause, s.MayLapse) for clause in clauses),
        )
        for clause, timing in self.timed:
            if self.store.lapses and timing.due is None:
                hint = "Give it a deadline with `by` or `within`, or remove `may lapse`."
                check.error(clause, "misplaced", f"what may lapse cannot be owed {timing.kind}", hint)

    def meetings(
        self, locution: str, parameters: dict[str, Local], scope: Scope
    ) -> list[tuple[Change, Expr]]:
        """For each way that the locution meets this: the effect, and when what it meets is owed at once."""
        if not self.store.columns:
            return []
        return [
            self._meeting(answer, when, parameters, scope)
            for name, answer, when in self.answers
            if name == locution
        ]

    def guards(self, answers: Expr) -> list[Guard]:
        """While something is owed at once, only the moves that answer are legal."""
        guards = []
        for clause, timing in self.timed:
            if timing.kind == "at once":
                row = {each.name: self.check.fresh(each.name, each.type) for each in self.store.columns}
                owed = x.Holds(self.store.name, tuple(row.values()))
                pressing = self.check.condition(clause.condition, Scope(row))[0]
                anything = x.exists(row.values(), x.all_of(owed, pressing))
                condition = x.any_of(answers, x.negate(anything))
                guards.append(Guard(timing.rule, condition, (), "", (self.store.name, timing)))
        return guards

    def _meant(self, answer: s.Answer, locutions: dict[str, Signature]) -> list[Signature]:
        """`any` is each locution that has the parameters named. With none such, they are all wrong."""
        meant = signatures.named(self.check.symbols, answer.locution, locutions)
        needed = {name.text for name, _ in map(s.name_and_value, answer.arguments)}
        return [each for each in meant if needed <= {"reply_to", *each.parameters}] or meant

    def _timing(self, clause: s.Timing, scope: Scope) -> Timing:
        check, rule = self.check, clause.rule.text
        condition, inside = check.condition(clause.condition, scope)
        sentences.pure(check, clause, condition)
        said = sentences.written(check, clause.reason, inside) if clause.reason else ()
        text = clause.words.split(":", 1)[1].strip()
        match clause.due:
            case s.AtOnce():
                return Timing(rule, "at once", condition, None, said, text)
            case s.BeforeTheEnd():
                return Timing(rule, "before the end", condition, None, said, text)
            case s.By(deadline=deadline):
                due = check.typed(deadline, inside, t.TIME)
                condition = x.all_of(condition, x.given(due))
            case s.Within(duration=duration):
                span = check.typed(duration, inside, t.DURATION)
                condition = x.all_of(condition, x.given(span))
                due = x.If(x.given(OPENED), x.Op("+", (OPENED, span), t.TIME), x.NONE, t.Maybe(t.TIME))
            case _:
                assert_never(clause.due)
        variables = check.symbols.variables
        if any(
            name not in variables or variables[name].kind != "parameter" for name in x.reads(condition, due)
        ):
            hint = "Keep what it depends on in a column of the obligation."
            check.error(clause, "misplaced", "a deadline cannot depend on what may change", hint)
        return Timing(rule, "by a deadline", condition, sentences.pure(check, clause, due), said, text)

    def _meeting(
        self, answer: s.Answer, when: s.Condition | None, parameters: dict[str, Local], scope: Scope
    ) -> tuple[Change, Expr]:
        check, columns = self.check, {column.name: column for column in self.store.columns}
        debtor = scope.names["role"] if self.by_role else SPEAKER
        assert not isinstance(debtor, Binder)
        row: dict[str, Expr] = {self.store.columns[0].name: debtor}
        equations = []
        for argument in answer.arguments:
            name, value = s.name_and_value(argument)
            if not isinstance(name, s.Name) or name.text not in parameters:
                check.symbols.unknown(name, f"parameter of {answer.locution.text}", parameters)
            elif value.text in columns and value.text not in row:
                check.typed(value, Scope(columns), parameters[name.text].type)
                row[value.text] = parameters[name.text]
            else:
                equations.append((parameters[name.text], value))
        binders = {
            name: check.fresh(name, column.type) for name, column in columns.items() if name not in row
        }
        row |= binders
        there = x.all_of(
            *(x.given(row[name]) for name, each in columns.items() if not isinstance(each.type, t.Maybe))
        )
        own = Scope(row).assuming(there)
        tests = [
            x.equal(parameter, check.typed(value, own, parameter.type)) for parameter, value in equations
        ]
        for name in s.only(s.Name, s.walk(when)) if when else ():
            if name.text in parameters and row.get(name.text, parameters[name.text]) != parameters[name.text]:
                cause = f"{name.text} is both a column and a parameter of {answer.locution.text}"
                check.error(name, "duplicate", cause, "Rename the column.")
        tests.append(check.condition(when, scope.naming(row).assuming(there))[0])
        args = tuple(row[name] for name in columns)
        owed, meets = x.Holds(self.store.name, args), sentences.pure(check, answer, x.all_of(there, *tests))
        pressing = [
            check.condition(clause.condition, own)[0]
            for clause, timing in self.timed
            if timing.kind == "at once"
        ]
        answers = x.exists(binders.values(), x.all_of(owed, meets, x.any_of(*pressing)))
        condition = x.all_of(owed, meets) if binders else meets
        text = f"meets {self.store.name}: {answer.words}" + (f" {when.words}" if when else "")
        return Change("meet", self.store.name, args, tuple(binders.values()), condition, text), answers
