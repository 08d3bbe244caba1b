"""A hash of a spec's rules, and the earlier hashes whose snapshots the spec takes over.

Snapshots carry a fingerprint, so it must stay the same from release to release: it hashes the spec's
tokens, not the core. It covers the specs that are extended and embedded too, and so changes when a
bundled one does. To know what it was before, we keep the tokens of each edition of the bundled specs.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from hashlib import sha256
from typing import assert_never

import msgspec

from dialogue.language.loading import folders
from dialogue.language.loading.spec import RuleText, Spec
from dialogue.language.parsing import syntax as s

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\w+(?:-\w+)*|\S')


def fingerprint(spec: Spec) -> str:
    """Changes with the rules, but not with layout, comments, properties, mechanisms or wording."""
    return _hashed([*tokens(spec.declarations), *map(fingerprint, spec.embedded.values())])


def tokens(declarations: Iterable[s.Declaration]) -> tuple[str, ...]:
    """Each line that is a rule."""
    rules = filter(is_rule, declarations)
    return tuple(spaced(line) for rule in rules for line in (rule, *rule.clauses))


def is_rule(declaration: s.Declaration) -> bool:
    """Whether it bears on what is legal or on what is stored, and so is part of the fingerprint."""
    match declaration:
        case s.Locution() | s.Extend() | s.Flow() | s.Obligation() | s.Ending() | s.Roles() | s.Turns():
            return True
        case s.Sort() | s.Enum() | s.Store() | s.Fact() | s.Var() | s.Setting() | s.Host():
            return True
        case s.Definition() | s.Require() | s.Embed() | s.Drop():
            return True
        case s.Header() | s.About() | s.Wording() | s.DialogueType() | s.Takeover() | s.Disclose():
            return False
        case s.Property() | s.Lemma() | s.Measure() | s.KnownViolation():
            return False
        case s.Mechanism() | s.Transition() | s.StartIn() | s.MentalCondition() | s.Map():
            return False
        case _:
            assert_never(declaration)


def spaced(line: s.Node) -> str:
    """With one space between its tokens."""
    return " ".join(_TOKEN.findall(line.words))


def declared(declarations: Iterable[s.Declaration]) -> frozenset[str]:
    """The fingerprints after `takes over from`."""
    return frozenset(item.text for line in s.only(s.Takeover, declarations) for item in line.fingerprints)


def taken_over(spec: Spec) -> frozenset[str]:
    """Those that the spec names, and those that it had before a bundled spec in it was changed."""
    found = set(declared(spec.own))
    for edition in editions():
        if _changed(spec, edition) and not not_taken_over(spec, edition):
            found.add(fingerprint_in({**spec.texts, **edition}, spec.key))
    return frozenset(found)


def not_taken_over(spec: Spec, edition: Mapping[str, RuleText]) -> dict[str, str]:
    """The files that have changed since the edition and do not say so, with their fingerprints then."""
    earlier = {name: fingerprint_in(edition, name) for name in _changed(spec, edition)}
    return {name: then for name, then in earlier.items() if then not in spec.takeovers[name]}


@cache
def editions() -> list[dict[str, RuleText]]:
    """The bundled specs as they have been, oldest first. Each file holds what differs from the one before."""
    found: list[dict[str, RuleText]] = []
    edition: dict[str, RuleText] = {}
    for path in sorted(folders.EDITIONS.glob("*.json"), key=lambda path: int(path.stem)):
        edition = edition | msgspec.json.decode(path.read_bytes(), type=dict[str, RuleText])
        found.append(edition)
    return found


def _changed(spec: Spec, edition: Mapping[str, RuleText]) -> list[str]:
    return [name for name, text in spec.texts.items() if edition.get(name, text) != text]


def fingerprint_in(texts: Mapping[str, RuleText], key: str) -> str:
    files = [texts[each] for each in lineage(texts, key, set())]
    embedded = {name: inner for text in files for name, inner in text.embeds.items()}
    lines = [line for text in files for line in text.lines]
    return _hashed([*lines, *(fingerprint_in(texts, inner) for inner in embedded.values())])


def lineage(texts: Mapping[str, RuleText], key: str, done: set[str]) -> Iterator[str]:
    """Each file once, after those that it extends, as `library.gather` orders them."""
    done.add(key)
    for parent in texts[key].extends:
        if parent not in done:
            yield from lineage(texts, parent, done)
    yield key


def _hashed(lines: list[str]) -> str:
    return sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:16]
