"""Runs the phases that turn a spec into the core, and gathers every mistake on the way."""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.expressions import Const, Local
from dialogue.core.properties import Property
from dialogue.core.protocol import BUILT_IN_RULES, DIALOGUE_TYPES, IDS, Assign, Locution, Rules, Store
from dialogue.core.types import MOVE, Type
from dialogue.language.diagnostics import Diagnostic, Diagnostics, Source, SpecError
from dialogue.language.linting import lint
from dialogue.language.loading import earlier, fingerprints, library
from dialogue.language.lowering import (
    acts,
    attitudes,
    disclosures,
    endings,
    mechanisms,
    requirements,
    signatures,
    stuck,
)
from dialogue.language.lowering.embedding import Embedding
from dialogue.language.lowering.floor import Floor
from dialogue.language.lowering.locutions import LocutionBuilder
from dialogue.language.lowering.obligations import Obligation
from dialogue.language.lowering.parts import flow_of
from dialogue.language.lowering.properties import Properties
from dialogue.language.lowering.roles import Roles
from dialogue.language.parsing.syntax import Node, Spec
from dialogue.language.typechecking import state
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.symbols import Symbols


class Compiled(Struct):
    rules: Rules
    reach: Callable[[str], Property]  # reads a further condition, in the spec's names
    sources: list[Source]
    types: dict[str, Type]
    spec: Spec


def compile_spec(source: Source, path: Path | None = None, root: Path | None = None) -> Compiled:
    diagnostics = Diagnostics()
    return _required(*_lower(library.gather(source, path, diagnostics, root), diagnostics))


def compile_sources(sources: Iterable[Source]) -> Compiled:
    """From the `sources` of an earlier compilation."""
    diagnostics = Diagnostics()
    return _required(*_lower(library.regather(sources, diagnostics), diagnostics))


def compile_earlier(spec: Spec, fingerprint: str) -> Compiled | None:
    """The rules that the spec had under that fingerprint, if only bundled specs have changed since."""
    then = earlier.with_fingerprint(spec, fingerprint) if spec.texts else None
    return None if then is None else _required(*_lower(then, Diagnostics()))


def analyse(source: Source, path: Path | None = None) -> list[Diagnostic]:
    """All of a spec's errors and warnings."""
    diagnostics = Diagnostics()
    return _lower(library.gather(source, path, diagnostics), diagnostics, warn=True)[1]


def _required(compiled: Compiled | None, found: list[Diagnostic]) -> Compiled:
    if compiled is None:
        raise SpecError([each for each in found if each.severity == "error"])
    return compiled


def _lower(
    spec: Spec, diagnostics: Diagnostics, warn: bool = False
) -> tuple[Compiled | None, list[Diagnostic]]:
    source = spec.sources[-1]
    heads = [declaration.head for declaration in spec.declarations]
    symbols = Symbols(diagnostics, spec.broken)
    check = Checker(symbols)

    roles, flow = Roles(symbols, heads), flow_of(symbols, spec.declarations)
    state.declare_types(symbols, heads)
    embeddings = {}
    for head in (head for head in heads if head.kind == "embed"):
        name = head.items[0].text
        if inner := name in spec.embedded and _lower(spec.embedded[name], diagnostics)[0]:
            embeddings[name] = Embedding(symbols, head, inner.rules, inner.types)
        else:
            symbols.broken.add("*")
    declared = state.declare_state(symbols, spec.declarations)
    state.complete_state(check, declared)

    dropped = _dropped(symbols, spec)
    found = signatures.gather(symbols, spec.declarations, flow, embeddings.values())
    obligations = [
        Obligation(check, each, roles, dropped, found) for each in declared if each.head.kind == "obligation"
    ]
    paused = x.all_of(*(x.negate(each.running) for each in embeddings.values()))
    ends = tuple(
        replace(each, condition=x.all_of(each.condition, paused))
        for each in endings.lower(check, heads, flow)
    )
    locutions = {}
    for signature in found.values():
        floor = Floor(
            signature.name.text,
            signature.by,
            signature.clauses,
            signature.edges,
            roles,
            flow,
            bool(signature.embedding),
        )
        builder = LocutionBuilder(check, signature, floor, dropped, embeddings)
        locutions[signature.name.text] = builder.lower(
            endings.guards(ends), obligations, list(found.values())
        )
    ends, locutions = stuck.lower(roles, heads, ends, locutions)
    flow.check_paths(_phases_set(locutions))

    own = [head for head in heads if head.place.source == source]
    header = next((head for head in own if head.kind == "protocol"), None)
    if header and not locutions and not spec.broken:
        symbols.error(header, "header", "this protocol has no moves", "Declare a `locution`, or a `flow`.")
    if any(guard.rule == "id" for locution in locutions.values() for guard in locution.guards):
        # The ids in use would tell of hidden moves.
        secret = any(each.seen_by is not None for each in locutions.values())
        symbols.stores[IDS] = Store(IDS, (Local("id", MOVE),), seen_by=() if secret else None)
    rules = Rules(
        name=header.items[0].text if header else "",
        about=" ".join(symbols.string(head.items[0]) for head in own if head.kind == "about"),
        fingerprint=fingerprints.fingerprint(spec),
        takes_over=frozenset() if diagnostics.errors else fingerprints.taken_over(spec),
        stores=symbols.stores,
        variables=symbols.variables,
        hosts=symbols.hosts,
        locutions=acts.lower(check, heads, locutions),
        endings=ends,
        wording={k: v for e in embeddings.values() for k, v in e.rules.wording.items()}
        | _wording(symbols, spec, dropped),
        definitions=tuple(head.words.removeprefix("def ") for head in symbols.definitions.values()),
        machine=mechanisms.lower(symbols, heads, locutions),
        attitudes=attitudes.lower(check, heads, locutions),
        flow=flow.graph(),
        requirements=(
            *requirements.lower(check, heads),
            *(r for e in embeddings.values() for r in e.requirements),
        ),
        type=_type(symbols, heads),
        embedded_roles=tuple(role for e in embeddings.values() for role in e.rules.embedded_roles),
    )
    disclosed = disclosures.lower(symbols, heads, rules)
    rules = replace(rules, disclosures=disclosed.union(*(e.rules.disclosures for e in embeddings.values())))
    properties = Properties(check, rules)
    rules = replace(rules, claims=properties.claims(heads, source, dropped))
    if warn and header and not diagnostics.errors:
        lint.warn(symbols, rules, [signature.name for signature in found.values()], header)
    return None if diagnostics.errors else Compiled(
        rules, properties.reach, library.sources(spec), symbols.types, spec
    ), diagnostics.all()


def _type(symbols: Symbols, heads: list[Node]) -> str | None:
    """The last one given, so that a spec may differ from those that it extends."""
    names = [head.items[0] for head in heads if head.kind == "dialogue_type"]
    for name in (name for name in names if name.text not in DIALOGUE_TYPES):
        symbols.unknown(name, "type of dialogue", DIALOGUE_TYPES)
    return names[-1].text if names else None


def _rule_names(spec: Spec) -> list[Node]:
    lines = (clause for declaration in spec.declarations for clause in declaration.clauses)
    clauses = (each for line in lines for each in (line.items[5].items if line.kind == "edge" else (line,)))
    return [clause.items[0] for clause in clauses if clause.kind in ("guard", "permission", "timed")]


def _dropped(symbols: Symbols, spec: Spec) -> set[str]:
    named = _rule_names(spec)
    for node in named:
        if node.text in BUILT_IN_RULES:
            symbols.error(node, "duplicate", f"{node.text} is a built-in rule", "Choose another name.")
    named += [each.head.items[0] for each in spec.declarations if each.head.kind in ("property", "lemma")]
    known = dict.fromkeys(node.text for node in named)
    dropped = [
        name for each in spec.declarations if each.head.kind == "drop" for name in each.head.items[0].items
    ]
    for name in dropped:
        if name.text not in known and not spec.only_rules:  # or it may be a property that was left out
            symbols.unknown(name, "rule", known)
    return {name.text for name in dropped}


def _wording(symbols: Symbols, spec: Spec, dropped: set[str]) -> dict[str, str]:
    known = dict.fromkeys([*(node.text for node in _rule_names(spec)), *BUILT_IN_RULES])
    wording = {}
    for name, text in (each.head.items for each in spec.declarations if each.head.kind == "rule"):
        if name.text not in known:
            symbols.unknown(name, "rule", known, "Give a guard this name, or remove the line.")
        elif name.text not in dropped:
            wording[name.text] = symbols.string(text)
    return wording


def _phases_set(locutions: dict[str, Locution]) -> set[str] | None:
    effects = (effect for locution in locutions.values() for effect in locution.effects)
    values = [each.value for each in effects if isinstance(each, Assign) and each.variable == "phase"]
    constants = [value.value for value in values if isinstance(value, Const) and isinstance(value.value, str)]
    return set(constants) if len(constants) == len(values) else None
