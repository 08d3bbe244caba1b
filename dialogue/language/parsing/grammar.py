"""Loads `grammar.lark`, and says in words what it accepts."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from lark import Lark, Token
from lark.lark import PostLex

END_OF_LINE = "the end of the line"
_DESCRIBED = {
    "NAME": "a name", "STRING": "text in quotes", "NUMBER": "a number", "RANGE": "a range such as 0..3",
    "TERM": "a term", "DURATION": "a duration", "COMPARE": "a comparison", "SIGN": "+, -", "TIMES": "*",
    "OPTIONAL": "?", "VERB": "add, remove, oblige, release", "ENDS": "end, stop",
    "WHEN": "before, after", "NEGATED": "not", "OPENS": "open, close",
    "QUANTIFIER": "exists, forall", "TEMPORAL": "always, sometimes, eventually", "_LEADS_TO": "leads to",
    "FINGERPRINT": "a fingerprint of 16 digits and letters",
    "AT": "at most, at least", "$END": END_OF_LINE,
    **{f"_{word.upper()}": word for word in "met assumes written reads may set keep out seen".split()},  # noqa: SIM905
}  # fmt: skip


class _WholeWords(PostLex):
    """Makes the lexer always know names, so that it never reads `order` as `or` and `der`."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def lark() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    starts = ["declaration", "clause", "expr"]
    return Lark(grammar, parser="lalr", start=starts, propagate_positions=True, postlex=_WholeWords())


@cache
def keywords() -> list[str]:
    """The words that a declaration can start with."""
    return spelled(lark().parse_interactive(start="declaration").accepts())


def spelled(terminals: set[str]) -> list[str]:
    names = (_DESCRIBED.get(name) or lark().get_terminal(name).pattern.value for name in terminals)
    return sorted({word for name in names for word in name.split(", ")})
