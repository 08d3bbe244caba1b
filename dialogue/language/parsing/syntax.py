"""Text to syntax trees. Each logical line is parsed alone, so that all syntax errors show in one run."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex
from msgspec import Struct

from dialogue.core.limits import NESTING, STATEMENT_LENGTH, STATEMENTS
from dialogue.core.names import listed, nearest
from dialogue.language.diagnostics import Diagnostics, Place, Source


class Node(Struct, frozen=True):
    """A rule of the grammar, or a token. An optional part that is left out is false, and has no items."""

    kind: str
    items: tuple["Node", ...]
    place: Place

    def __bool__(self) -> bool:
        return self.kind != "absent"

    @property
    def text(self) -> str:
        return self.place.source.text[self.place.start : self.place.end]

    @property
    def words(self) -> str:
        """The text on one line, without comments or the sentence after `else`."""
        code = _SENTENCE.sub("", _uncommented(self.text))
        return " ".join(re.findall(rf"(?:{_QUOTED}|\S)+", code))


class Declaration(Struct):
    head: Node
    clauses: list[Node]


class RuleText(Struct, frozen=True, omit_defaults=True):
    """What one file adds to a fingerprint. It names other files by their keys."""

    lines: tuple[str, ...]
    extends: tuple[str, ...] = ()
    embeds: dict[str, str] = {}


class Spec(Struct):
    declarations: list[Declaration]
    broken: set[str]  # names on lines that did not parse; their absence is not a second mistake
    sources: list[Source] = []  # each after those that it extends
    embedded: dict[str, "Spec"] = {}
    key: str = ""  # of the main file: a bundled spec's name, or a path
    files: dict[str, Source] = {}  # by their keys, those of embedded specs too
    texts: dict[str, RuleText] = {}  # of each file, by its key
    takeovers: dict[str, frozenset[str]] = {}  # the fingerprints that each file takes over from
    only_rules: bool = False  # whether all that is no part of its fingerprint was left out


_QUOTED = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
_SENTENCE = re.compile(r'\s+else\s*"(?:[^"\\\n]|\\.)*"\s*\Z')
_JOINERS = r"and|or|implies|then|else|otherwise"
_GOES_ON = re.compile(rf"(?:[,(\[{{=:]|(?<![\w-])(?:{_JOINERS}))\Z")
_CONTINUES = re.compile(rf"[)\]}}]|(?:{_JOINERS}|if|for)(?![\w:-])")
_WITH_CLAUSES = re.compile(r"(?:locution|obligation|extend|flow)(?![\w-])")
_DESCRIBED = {
    "NAME": "a name", "STRING": "text in quotes", "NUMBER": "a number", "RANGE": "a range such as 0..3",
    "TERM": "a term", "DURATION": "a duration", "COMPARE": "a comparison", "SIGN": "+, -", "TIMES": "*",
    "OPTIONAL": "?", "VERB": "add, remove, oblige, release", "ENDS": "end, stop",
    "WHEN": "before, after", "NEGATED": "not", "OPENS": "open, close",
    "QUANTIFIER": "exists, forall", "TEMPORAL": "always, sometimes, eventually", "_LEADS_TO": "leads to",
    "FINGERPRINT": "a fingerprint of 16 digits and letters",
    "AT": "at most, at least", "$END": "the end of the line",
    **{f"_{word.upper()}": word for word in "met assumes written reads may set keep out seen".split()},  # noqa: SIM905
}  # fmt: skip
_SLIPS = {"=": "Compare with ==.", "&": "Write and.", "|": "Write or.", "!": "Write not."}


def parse(source: Source, diagnostics: Diagnostics) -> Spec:
    spec = Spec([], set())
    owner: Declaration | None = None
    lines = list(islice(_logical_lines(source), STATEMENTS + 1))
    if len(lines) > STATEMENTS:
        cause = f"a spec may have at most {STATEMENTS:,} declarations and clauses"
        diagnostics.error(lines[-1][0], "limit", cause, "Keep what varies in facts or parameters.")
        return Spec([], {"*", "protocol"})
    for place, is_clause in lines:
        node = parse_part(place, "clause" if is_clause else "declaration", diagnostics)
        if node is None:
            spec.broken.update(re.findall(r"[\w-]+", _uncommented(source.text[place.start : place.end])))
        if not is_clause:
            owner = Declaration(node, []) if node else None
            spec.declarations += [owner] if owner else []
        elif node and owner:
            owner.clauses.append(node)
    return spec


def heads(source: Source, keywords: tuple[str, ...]) -> list[Node]:
    """Only the declarations that start with these words, which is much quicker than to parse them all."""
    lines = (place for place, is_clause in _logical_lines(source) if not is_clause)
    wanted = (place for place in lines if source.text.startswith(keywords, place.start))
    return [head for place in wanted if (head := parse_part(place, "declaration", Diagnostics()))]


def parse_part(place: Place, start: str, diagnostics: Diagnostics) -> Node | None:
    text = place.source.text[place.start : place.end]
    if len(text) > STATEMENT_LENGTH:
        cause = f"a declaration or a clause may have at most {STATEMENT_LENGTH:,} characters"
        diagnostics.error(place, "limit", cause, "Split it, or keep what varies in facts.")
        return None
    try:
        return _convert(_tree(text, start), place, NESTING)
    except UnexpectedInput as error:
        _explain(error, text, place, diagnostics)
    except _TooDeep:
        cause = f"this is nested more than {NESTING} deep"
        diagnostics.error(place, "limit", cause, "Split it into several guards, or use a store.")
    return None


def _uncommented(text: str) -> str:
    return re.sub(rf"({_QUOTED})|#.*", r"\1", text)


def _logical_lines(source: Source) -> Iterator[tuple[Place, bool]]:
    """Each declaration and each clause, with the lines that continue it; and whether it is a clause."""
    start = end = -1
    is_clause = takes_clauses = unfinished = False
    for line in re.finditer(r"(?m)^([^\S\n]*)(\S.*)", source.text):
        code = _uncommented(line[2]).rstrip()
        if not code:
            continue
        indented = bool(line[1])
        if _WITH_CLAUSES.match(code) and not indented:
            goes_on = False
        else:
            goes_on = bool(_CONTINUES.match(code)) or (indented and (unfinished or not takes_clauses))
        if start < 0 or not goes_on:
            if start >= 0:
                yield Place(source, start, end), is_clause
            is_clause = indented and start >= 0
            start = line.start(2)
            if not is_clause:  # after a misspelt keyword, what is indented is most likely clauses
                takes_clauses = bool(_WITH_CLAUSES.match(code)) or code.split()[0] not in _keywords()
        end = line.start(2) + len(code)
        unfinished = bool(_GOES_ON.search(code[-12:]))
    if start >= 0:
        yield Place(source, start, end), is_clause


class _WholeWords(PostLex):
    """Makes the lexer always know names, so that it never reads `order` as `or` and `der`."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    starts = ["declaration", "clause", "expr"]
    return Lark(grammar, parser="lalr", start=starts, propagate_positions=True, postlex=_WholeWords())


@lru_cache(maxsize=2048)
def _tree(text: str, start: str) -> Tree[Token]:
    """Specs that extend the same one share its lines."""
    return _parser().parse(text, start=start)


@cache
def _keywords() -> list[str]:
    return _spelled(_parser().parse_interactive(start="declaration").accepts())


def _spelled(terminals: set[str]) -> list[str]:
    names = (_DESCRIBED.get(name) or _parser().get_terminal(name).pattern.value for name in terminals)
    return sorted({word for name in names for word in name.split(", ")})


class _TooDeep(Exception):
    pass


def _convert(tree: Tree[Token] | Token | None, line: Place, depth: int) -> Node:
    def place(start: int | None, end: int | None) -> Place:
        return Place(line.source, line.start + (start or 0), line.start + (end or 0))

    if depth < 0:
        raise _TooDeep
    if tree is None:
        return Node("absent", (), place(0, 0))
    if isinstance(tree, Token):
        return Node(tree.type, (), place(tree.start_pos, tree.end_pos))
    items = tuple(_convert(child, line, depth - 1) for child in tree.children)
    where = place(0, 0) if tree.meta.empty else place(tree.meta.start_pos, tree.meta.end_pos)
    return Node(str(tree.data), items, where)


def _choice(expected: list[str]) -> str:
    return listed(each if " " in each else f"`{each}`" for each in expected)


def _explain(error: UnexpectedInput, text: str, line: Place, diagnostics: Diagnostics) -> None:
    start, found = len(text), ""
    if isinstance(error, UnexpectedCharacters):
        start, found = error.pos_in_stream or 0, error.char
    elif isinstance(error, UnexpectedToken) and error.token.type != "$END":
        start, found = error.token.start_pos or 0, str(error.token)
    expected = _spelled(error.interactive_parser.accepts())
    cause = f"{found} cannot stand here" if found else "this line ends too soon"
    near = nearest(found, filter(str.isalpha, expected), 0.7) if found.isalpha() else []
    first = re.split(r"[^\w-]", text)[0] or text[:1]
    if found == '"':
        cause, suggestion = "this quotation mark is never closed", "Close it on the same line."
    elif text.startswith("property") and re.search(r":\s*never\s", text):
        suggestion = "Write `always not ...`."
    elif text.startswith("property") and "fairness" in expected:
        suggestion = "Write `with weak fairness` or `with strong fairness`."
    elif text.startswith("known"):
        suggestion = "Write `known violation of PROPERTY: LOCUTION, ...`."
    elif near:
        suggestion = f"Did you mean {near[0]}?"
    elif found in _SLIPS and "and" in expected:
        suggestion = _SLIPS[found]
    elif start == 0 and "protocol" in expected:
        cause = f"no declaration starts with {first}"
        suggestion = f"Indent it, if it is a clause. Otherwise start with {listed(expected)}."
    elif "->" in expected and ":" in expected:
        start, found, cause = 0, first, f"no clause starts with {first}"
        verbs = nearest(first, ["add", "remove", "oblige", "release", "set", "met", "assumes", "written"])
        suggestion = f"Did you mean {verbs[0]}?" if verbs else "A guard has a name, as in `R1: condition`."
    elif "exists" in expected:
        suggestion = "Expected a value or a condition."
    elif "and" in expected:
        ends = [word for word in expected if word in (",", ")", "]", "}", "then", "else", _DESCRIBED["$END"])]
        suggestion = f"Expected an operator, or {_choice(ends)}."
    else:
        suggestion = f"Expected {_choice(expected)}."
    place = Place(line.source, line.start + start, line.start + start + len(found))
    diagnostics.error(place, "syntax", cause, suggestion)
