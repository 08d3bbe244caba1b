"""Turns lark's parse tree of one logical line into the nodes of `syntax`."""

from functools import cache
from typing import Any

from lark import Token, Transformer, v_args
from lark.tree import Meta

from dialogue.language.diagnostics import Place
from dialogue.language.parsing import syntax as s

_TOKENS: dict[str, type[s.Node]] = {
    "NAME": s.Name,
    "STRING": s.String,
    "TERM": s.Term,
    "NUMBER": s.Number,
    "DURATION": s.Duration,
    "SIGN": s.Sign,
    "RANGE": s.Range,
    "FINGERPRINT": s.Fingerprint,
    "VERB": s.Keyword,
    "NEGATED": s.Keyword,
}
# lark passes such a method the position of its rule, and then the rule's parts.
_placed = v_args(meta=True)


@cache
def _node_class(rule: str) -> type[s.Node]:
    found: type[s.Node] = getattr(s, rule.title().replace("_", ""))
    return found


class ToSyntax(Transformer[Token, Any]):
    """A rule needs a method here only if its parts are not exactly the fields of its class."""

    def __init__(self, line: Place) -> None:
        super().__init__()
        self._line = line

    def __default__(self, rule: str, parts: list[Any], meta: Meta) -> s.Node:
        return _node_class(rule)(self._place(meta), *parts)

    def __default_token__(self, token: Token) -> s.Node | str:
        if token.type in _TOKENS:
            return _TOKENS[token.type](self._place(token))
        return " ".join(token.split())

    def _place(self, found: Meta | Token) -> Place:
        """lark counts from the start of the logical line, and a place from the start of the file."""
        assert found.start_pos is not None and found.end_pos is not None
        line = self._line
        return Place(line.source, line.start + found.start_pos, line.start + found.end_pos)

    # Rules that make no node of their own.

    names = parents = values = actions = staticmethod(tuple)

    def route(self, words: list[str]) -> str:
        return words[0]

    def comparator(self, words: list[str]) -> str:
        return " ".join(words)

    def reason(self, parts: list[s.String]) -> s.String:
        return parts[0]

    # Types and parameters.

    @_placed
    def type(self, meta: Meta, parts: list[Any]) -> s.NamedType:
        name, item, question_mark = parts
        return s.NamedType(self._place(meta), name, item, optional=bool(question_mark))

    @_placed
    def range_type(self, meta: Meta, parts: list[Any]) -> s.RangeType:
        bounds, question_mark = parts
        return s.RangeType(self._place(meta), bounds, optional=bool(question_mark))

    @_placed
    def parameters(self, meta: Meta, items: list[s.Parameter]) -> s.Parameters:
        return s.Parameters(self._place(meta), tuple(items))

    # Expressions.

    @_placed
    def arguments(self, meta: Meta, items: list[s.Expression]) -> s.Arguments:
        return s.Arguments(self._place(meta), tuple(items))

    @_placed
    def binders(self, meta: Meta, items: list[s.Binder]) -> s.Binders:
        return s.Binders(self._place(meta), tuple(items))

    @_placed
    def set_literal(self, meta: Meta, items: list[s.Expression]) -> s.SetLiteral:
        return s.SetLiteral(self._place(meta), tuple(items))

    @_placed
    def seq_literal(self, meta: Meta, items: list[s.Expression]) -> s.SeqLiteral:
        return s.SeqLiteral(self._place(meta), tuple(items))

    @_placed
    def signed(self, meta: Meta, _: list[Any]) -> s.Number:
        return s.Number(self._place(meta))

    @_placed
    def comparison(self, meta: Meta, parts: list[Any]) -> s.Comparison | s.Matches:
        left, operator, right = parts
        if operator == "matches":
            return s.Matches(self._place(meta), left, right)
        return s.Comparison(self._place(meta), left, operator, right)

    @_placed
    def arithmetic(self, meta: Meta, parts: list[Any]) -> s.Arithmetic:
        left, operator, right = parts
        if isinstance(operator, s.Sign):
            operator = operator.text
        return s.Arithmetic(self._place(meta), left, operator, right)

    # Clauses.

    @_placed
    def open_or_close(self, meta: Meta, parts: list[Any]) -> s.OpenOrClose:
        verb, dialogue, arguments = parts
        return s.OpenOrClose(self._place(meta), verb, dialogue, _items(arguments))

    @_placed
    def seen_by(self, meta: Meta, viewers: list[s.Expression]) -> s.SeenBy:
        return s.SeenBy(self._place(meta), tuple(viewers))

    @_placed
    def answer(self, meta: Meta, parts: list[Any]) -> s.Answer:
        locution, arguments = parts
        return s.Answer(self._place(meta), locution, _items(arguments))

    @_placed
    def met_by(self, meta: Meta, parts: list[Any]) -> s.MetBy:
        *answers, condition = parts
        return s.MetBy(self._place(meta), tuple(answers), condition)

    @_placed
    def written(self, meta: Meta, parts: list[Any]) -> s.Written:
        support, second, third = parts
        if third is None:
            return s.Written(self._place(meta), support, sign=None, claim=second)
        return s.Written(self._place(meta), support, sign=second, claim=third)

    # Declarations.

    @_placed
    def ending(self, meta: Meta, parts: list[Any]) -> s.Ending:
        word, names, details, test = parts
        return s.Ending(self._place(meta), word, names or (), _items(details), test)

    @_placed
    def header(self, meta: Meta, parts: list[Any]) -> s.Header:
        name, parents = parts
        return s.Header(self._place(meta), name, parents or ())

    @_placed
    def takeover(self, meta: Meta, fingerprints: list[s.Fingerprint]) -> s.Takeover:
        return s.Takeover(self._place(meta), tuple(fingerprints))

    @_placed
    def var(self, meta: Meta, parts: list[Any]) -> s.Var:
        declared, seen_by = parts
        return s.Var(self._place(meta), declared.name, declared.type, declared.default, seen_by)

    @_placed
    def setting(self, meta: Meta, parts: list[Any]) -> s.Setting:
        declared, seen_by = parts
        return s.Setting(self._place(meta), declared.name, declared.type, declared.default, seen_by)

    @_placed
    def locution(self, meta: Meta, parts: list[Any]) -> s.Locution:
        name, parameters, by = parts
        return s.Locution(self._place(meta), name, parameters, by or ())

    @_placed
    def fairness(self, meta: Meta, parts: list[Any]) -> s.Fairness:
        strength, locutions = parts
        return s.Fairness(self._place(meta), strength, locutions or ())

    @_placed
    def assumptions(self, meta: Meta, items: list[s.Fairness]) -> s.Assumptions:
        return s.Assumptions(self._place(meta), tuple(items))

    @_placed
    def measure(self, meta: Meta, values: list[s.Expression]) -> s.Measure:
        return s.Measure(self._place(meta), tuple(values))

    @_placed
    def mechanism(self, meta: Meta, parts: list[Any]) -> s.Mechanism:
        name, parameters, title, *outputs = parts
        return s.Mechanism(self._place(meta), name, parameters, title, tuple(outputs))

    @_placed
    def mental_condition(self, meta: Meta, parts: list[Any]) -> s.MentalCondition:
        when, locutions, negated, formula, others, condition = parts
        return s.MentalCondition(
            self._place(meta), when, locutions, negated, formula, others or (), condition
        )


def _items(arguments: s.Arguments | None) -> tuple[s.Expression, ...]:
    return arguments.items if arguments else ()
