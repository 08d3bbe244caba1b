from itertools import product

import pytest

from dialogue.core.terms import atom, read_term, text_of, write_term


@pytest.mark.parametrize("portable", [False, True])
def test_any_two_atoms_read_back_as_themselves(portable):
    texts = ["".join(chars) for size in range(4) for chars in product('a|: "', repeat=size)]
    for one, other in product(texts, ["a|", "|", "a"]):
        term = ("and", atom(one, portable), atom(other, portable))
        assert read_term(write_term(term)) == term
        assert text_of(term[1]) == one


def test_a_portable_atom_is_bare_only_if_it_is_an_ascii_word():
    texts = ["a@host:1099/JADE", "id|7", "7", "é", "a;b"]
    assert [text for text in texts if atom(text) == text] == texts
    assert [text for text in texts if atom(text, portable=True) == text] == texts[:1]
