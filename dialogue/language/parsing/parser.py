"""Text to a syntax tree. Each logical line is parsed alone, so that all syntax errors show in one run."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, overload

from lark import Token, Tree, UnexpectedInput
from msgspec.structs import replace

from dialogue.core.limits import NESTING, STATEMENT_LENGTH, STATEMENTS
from dialogue.language.diagnostics import Diagnostics, Place, Source
from dialogue.language.parsing import grammar, mistakes
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.transformer import ToSyntax

_JOINERS = r"and|or|implies|then|else|otherwise"
_GOES_ON = re.compile(rf"(?:[,(\[{{=:]|(?<![\w-])(?:{_JOINERS}))\Z")
_CONTINUES = re.compile(rf"[)\]}}]|(?:{_JOINERS}|if|for)(?![\w:-])")
_WITH_CLAUSES = re.compile(r"(?:locution|obligation|extend|flow)(?![\w-])")


def parse(source: Source, diagnostics: Diagnostics) -> s.File:
    """A line that does not parse is reported and left out. So are the clauses below it."""
    lines = list(islice(_logical_lines(source), STATEMENTS + 1))
    places = [place for place, _ in lines]
    if len(lines) > STATEMENTS:
        cause = f"a spec may have at most {STATEMENTS:,} declarations and clauses"
        diagnostics.error(places[-1], "limit", cause, "Keep what varies in facts or parameters.")
        return s.File(source, (), (), broken=frozenset({s.ANY_NAME, "protocol"}))
    blocks: list[tuple[s.Declaration | None, list[s.Clause]]] = []
    broken: set[str] = set()
    for place, is_clause in lines:
        if not is_clause:
            declaration = parse_part(place, "declaration", diagnostics)
            blocks.append((declaration, []))
            if declaration is None:
                broken.update(_names_at(place))
        elif clause := parse_part(place, "clause", diagnostics):
            _, clauses = blocks[-1]
            clauses.append(clause)
        else:
            broken.update(_names_at(place))
    declarations = tuple(replace(head, clauses=tuple(clauses)) for head, clauses in blocks if head)
    return s.File(source, declarations, tuple(_comments(source, places)), frozenset(broken))


def parse_only(source: Source, keywords: tuple[str, ...]) -> list[s.Declaration]:
    """The declarations that start with these words, without clauses. It is much quicker than `parse`."""
    lines = (place for place, is_clause in _logical_lines(source) if not is_clause)
    wanted = (place for place in lines if source.text.startswith(keywords, place.start))
    return [found for place in wanted if (found := parse_part(place, "declaration", Diagnostics()))]


@overload
def parse_part(
    place: Place, start: Literal["declaration"], diagnostics: Diagnostics
) -> s.Declaration | None: ...
@overload
def parse_part(place: Place, start: Literal["clause"], diagnostics: Diagnostics) -> s.Clause | None: ...
@overload
def parse_part(place: Place, start: Literal["expr"], diagnostics: Diagnostics) -> s.Expression | None: ...
def parse_part(place: Place, start: str, diagnostics: Diagnostics) -> s.Node | None:
    """Parses the text at a place by one rule of the grammar. It returns None after reporting an error."""
    text = place.source.text[place.start : place.end]
    if len(text) > STATEMENT_LENGTH:
        cause = f"a declaration or a clause may have at most {STATEMENT_LENGTH:,} characters"
        diagnostics.error(place, "limit", cause, "Split it, or keep what varies in facts.")
        return None
    try:
        tree, depth = _parse_tree(text, start)
    except UnexpectedInput as error:
        mistakes.explain(error, text, place, diagnostics)
        return None
    if depth > NESTING:
        cause = f"this is nested more than {NESTING} deep"
        diagnostics.error(place, "limit", cause, "Split it into several guards, or use a store.")
        return None
    node: s.Node = ToSyntax(place).transform(tree)
    return node


@lru_cache(maxsize=2048)
def _parse_tree(text: str, start: str) -> tuple[Tree[Token], int]:
    """The tree and its depth. They are cached because specs that extend the same one share its lines."""
    tree = grammar.lark().parse(text, start=start)
    depth = 0
    level: list[Tree[Token] | Token] = [tree]
    while level := [child for node in level if isinstance(node, Tree) for child in node.children]:
        depth += 1
    return tree, depth


def _names_at(place: Place) -> list[str]:
    return re.findall(r"[\w-]+", s.uncommented(place.source.text[place.start : place.end]))


def _comments(source: Source, lines: Iterable[Place]) -> Iterator[s.Comment]:
    """Each logical line is searched alone, so that a quote left open does not hide later comments."""
    searched = 0
    for line in lines:
        yield from s.comments(Place(source, searched, line.start))
        yield from s.comments(line)
        searched = line.end
    yield from s.comments(Place(source, searched, len(source.text)))


def _logical_lines(source: Source) -> Iterator[tuple[Place, bool]]:
    """Each declaration and each clause, with the lines that continue it; and whether it is a clause."""
    start = end = -1
    is_clause = takes_clauses = unfinished = False
    for line in re.finditer(r"(?m)^([^\S\n]*)(\S.*)", source.text):
        code = s.uncommented(line[2]).rstrip()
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
                first_word = re.split(r"[^\w-]", code, maxsplit=1)[0]
                takes_clauses = bool(_WITH_CLAUSES.match(code)) or first_word not in grammar.keywords()
        end = line.start(2) + len(code)
        unfinished = bool(_GOES_ON.search(code[-12:]))
    if start >= 0:
        yield Place(source, start, end), is_clause
