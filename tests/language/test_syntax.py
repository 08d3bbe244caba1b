"""mypy cannot see what lark hands to a node, so these tests hold the grammar and the tree together."""

from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import dialogue
from dialogue.language.diagnostics import Diagnostics, Source
from dialogue.language.loading import library
from dialogue.language.parsing import syntax as s
from dialogue.language.parsing.parser import parse

EVERY_CONSTRUCT = Path(__file__).with_name("every_construct.dlg")
CLASSES = {kind for kind in vars(s).values() if isinstance(kind, type) and issubclass(kind, s.Node)}


def parsed(text):
    return parse(Source("<test>", text), Diagnostics())


def every_node():
    file = parse(library.read(EVERY_CONSTRUCT), Diagnostics())
    return [*file.comments, *(node for declaration in file.declarations for node in s.walk(declaration))]


def is_of_type(value, hint):
    if get_origin(hint) is Literal:
        return value in get_args(hint)
    if get_origin(hint) is tuple:
        return isinstance(value, tuple) and all(is_of_type(item, get_args(hint)[0]) for item in value)
    if members := get_args(hint):
        return any(is_of_type(value, member) for member in members)
    return isinstance(value, hint)


def test_the_sample_compiles_and_has_every_kind_of_node():
    assert dialogue.load(EVERY_CONSTRUCT).name == "every-construct"
    assert {type(node) for node in every_node()} == CLASSES - {s.Node, s.Block}


def test_every_field_holds_what_its_type_says():
    hints = {kind: get_type_hints(kind) for kind in CLASSES}
    for node in every_node():
        for field, hint in hints[type(node)].items():
            assert is_of_type(getattr(node, field), hint), f"{type(node).__name__}.{field} in {node.text}"


def test_a_declaration_holds_its_clauses_and_each_part_knows_its_place():
    header, say = parsed(
        'protocol p\nlocution say(n: Int) by a\n  R: n > 0\n    and n < 9 else "no"\n'
    ).declarations
    (guard,) = say.clauses
    assert (header.name.text, say.text) == ("p", "locution say(n: Int) by a")
    assert (guard.rule.text, guard.reason.text) == ("R", '"no"')
    assert [(side.text, side.place.line) for side in (guard.test.left, guard.test.right)] == [
        ("n > 0", 3),
        ("n < 9", 4),
    ]


def test_comments_are_kept_wherever_they_stand():
    file = parsed(
        "# above\n"
        'about "not # this"  # beside\n'
        "def f = `(nor\n"
        "  #this a)` == g  # within\n"
        "  # alone\n"
        "  or true\n"
        "broken ` line  # after an error\n"
        "# below `"
    )
    assert [(comment.place.line, comment.text) for comment in file.comments] == [
        (1, "# above"),
        (2, "# beside"),
        (4, "# within"),
        (5, "# alone"),
        (7, "# after an error"),
        (8, "# below `"),
    ]


def test_a_guard_under_a_declaration_that_takes_none_is_not_ignored():
    diagnostics = Diagnostics()
    assert parse(Source("p", "require(true)\n  g: false"), diagnostics).declarations == ()
    assert diagnostics.errors == 1
