"""Turns the text of a spec into the core. A spec passes through these folders, in this order:

- `parsing` makes a syntax tree of each file.
- `loading` finds the files that the spec extends or embeds, and puts them together.
- `typechecking` declares the names, and turns each written expression into a typed one of the core.
- `lowering` rewrites flows, roles, obligations and the rest as plain guards, effects and stores.
- `linting` warns of what is unused or leaks.

No phase stops at a mistake. It reports the mistake and carries on, so that one run shows them all.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.expressions import Const, Local
from dialogue.core.properties import Property
from dialogue.core.protocol import DIALOGUE_TYPES, IDS, Assign, Ending, Locution, Rules, Store
from dialogue.core.types import MOVE, Type
from dialogue.language.diagnostics import Diagnostic, Diagnostics, Source, SpecError
from dialogue.language.linting import lint
from dialogue.language.loading import earlier, fingerprints, library
from dialogue.language.loading.spec import Spec
from dialogue.language.lowering import (
    acts,
    attitudes,
    disclosures,
    endings,
    mechanisms,
    requirements,
    rule_names,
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
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking import state
from dialogue.language.typechecking.expressions import Checker
from dialogue.language.typechecking.symbols import Symbols


class Compiled(Struct):
    rules: Rules
    reach: Callable[[str], Property]  # compiles a further condition, written in the spec's names
    sources: list[Source]
    types: dict[str, Type]
    spec: Spec


def compile_spec(source: Source, path: Path | None = None, root: Path | None = None) -> Compiled:
    """The specs that it extends or embeds are looked for beside `path`, and never outside `root`."""
    diagnostics = Diagnostics()
    spec = library.gather(source, path, diagnostics, root)
    return _compile_or_raise(spec, diagnostics)


def compile_sources(sources: Iterable[Source]) -> Compiled:
    """Compiles the `sources` of an earlier compilation again, without reading any file."""
    diagnostics = Diagnostics()
    spec = library.regather(sources, diagnostics)
    return _compile_or_raise(spec, diagnostics)


def compile_earlier(spec: Spec, fingerprint: str) -> Compiled | None:
    """The rules that the spec had under that fingerprint, if only bundled specs have changed since."""
    then = earlier.with_fingerprint(spec, fingerprint) if spec.texts else None
    return None if then is None else _compile_or_raise(then, Diagnostics())


def analyse(source: Source, path: Path | None = None) -> list[Diagnostic]:
    """All of a spec's errors and warnings."""
    diagnostics = Diagnostics()
    spec = library.gather(source, path, diagnostics)
    _Compiler(spec, diagnostics).compile(warn=True)
    return diagnostics.all()


def _compile_or_raise(spec: Spec, diagnostics: Diagnostics) -> Compiled:
    compiled = _Compiler(spec, diagnostics).compile()
    if compiled is None:
        raise SpecError([found for found in diagnostics.all() if found.severity == "error"])
    return compiled


class _Compiler:
    """Making one declares all of a spec's names. `compile` then lowers what uses them."""

    def __init__(self, spec: Spec, diagnostics: Diagnostics) -> None:
        self.spec = spec
        self.diagnostics = diagnostics
        self.header = next(iter(s.only(s.Header, spec.own)), None)
        self.symbols = symbols = Symbols(diagnostics, spec.broken)
        self.check = Checker(symbols)

        self.roles = Roles(symbols, spec.declarations)
        self.flow = flow_of(symbols, spec.declarations)
        state.declare_types(symbols, spec.declarations)
        self.embeddings = self._embeddings()
        declared = state.declare_state(symbols, spec.declarations)
        state.complete_state(self.check, declared)

        self.dropped = rule_names.dropped(symbols, spec)
        self.signatures = signatures.gather(symbols, spec.declarations, self.flow, self.embeddings.values())
        self.obligations = [
            Obligation(self.check, declaration, self.roles, self.dropped, self.signatures)
            for declaration in s.only(s.Obligation, declared)
        ]

    def compile(self, warn: bool = False) -> Compiled | None:
        """Returns None if any error has been reported."""
        declarations = self.spec.declarations
        ends = self._endings()
        locutions = self._locutions(ends)
        ends, locutions = stuck.lower(self.roles, declarations, ends, locutions)
        self.flow.check_paths(_assigned_states(locutions))
        self._require_a_move(locutions)
        self._declare_ids(locutions)

        rules = self._with_disclosures(self._rules(ends, locutions))
        properties = Properties(self.check, rules)
        rules = replace(rules, claims=properties.claims(declarations, self.spec.sources[-1], self.dropped))
        if self.diagnostics.errors:
            return None
        if warn and self.header:
            names = [signature.name for signature in self.signatures.values()]
            lint.warn(self.symbols, rules, names, self.header)
        return Compiled(rules, properties.reach, library.sources(self.spec), self.symbols.types, self.spec)

    def _embeddings(self) -> dict[str, Embedding]:
        """Compiles each embedded spec alone, and declares its names in this one."""
        embeddings = {}
        for embed in s.only(s.Embed, self.spec.declarations):
            name = embed.name.text
            spec = self.spec.embedded.get(name)
            if spec and (inner := _Compiler(spec, self.diagnostics).compile()):
                embeddings[name] = Embedding(self.symbols, embed, inner.rules, inner.types)
            else:
                self.symbols.broken.add(s.ANY_NAME)
        return embeddings

    def _endings(self) -> tuple[Ending, ...]:
        """No ending applies while an embedded dialogue is under way."""
        none_running = x.all_of(*(x.negate(embedding.running) for embedding in self.embeddings.values()))
        return tuple(
            replace(ending, condition=x.all_of(ending.condition, none_running))
            for ending in endings.lower(self.check, self.spec.declarations, self.flow)
        )

    def _locutions(self, ends: tuple[Ending, ...]) -> dict[str, Locution]:
        not_ended = endings.guards(ends)
        all_signatures = list(self.signatures.values())
        locutions = {}
        for signature in all_signatures:
            floor = Floor(signature, self.roles, self.flow)
            builder = LocutionBuilder(self.check, signature, floor, self.dropped, self.embeddings)
            locutions[signature.name.text] = builder.lower(not_ended, self.obligations, all_signatures)
        return locutions

    def _require_a_move(self, locutions: dict[str, Locution]) -> None:
        if self.header and not locutions and not self.spec.broken:
            hint = "Declare a `locution`, or a `flow`."
            self.symbols.error(self.header, "header", "this protocol has no moves", hint)

    def _declare_ids(self, locutions: dict[str, Locution]) -> None:
        """Adds the store of the ids in use, if any locution reads its move's id."""
        if any(guard.rule == "id" for locution in locutions.values() for guard in locution.guards):
            # If some moves are private, so is the store, because its ids would show that they were made.
            secret = any(locution.seen_by is not None for locution in locutions.values())
            self.symbols.stores[IDS] = Store(IDS, (Local("id", MOVE),), seen_by=() if secret else None)

    def _rules(self, ends: tuple[Ending, ...], locutions: dict[str, Locution]) -> Rules:
        """All of the core but its disclosures and properties, which are checked against the rest."""
        spec, symbols, check = self.spec, self.symbols, self.check
        embeddings = self.embeddings.values()
        inner_wording = {rule: text for inner in embeddings for rule, text in inner.rules.wording.items()}
        inner_requirements = [requirement for inner in embeddings for requirement in inner.requirements]
        return Rules(
            name=self.header.name.text if self.header else "",
            about=" ".join(symbols.string(line.description) for line in s.only(s.About, spec.own)),
            fingerprint=fingerprints.fingerprint(spec),
            takes_over=frozenset() if self.diagnostics.errors else fingerprints.taken_over(spec),
            stores=symbols.stores,
            variables=symbols.variables,
            hosts=symbols.hosts,
            locutions=acts.lower(check, spec.declarations, locutions),
            endings=ends,
            wording=inner_wording | rule_names.wording(symbols, spec, self.dropped),
            definitions=tuple(line.words.removeprefix("def ") for line in symbols.definitions.values()),
            machine=mechanisms.lower(symbols, spec.declarations, locutions),
            attitudes=attitudes.lower(check, spec.declarations, locutions),
            flow=self.flow.graph(),
            requirements=(*requirements.lower(check, spec.declarations), *inner_requirements),
            type=self._dialogue_type(),
            embedded_roles=tuple(role for inner in embeddings for role in inner.rules.embedded_roles),
        )

    def _with_disclosures(self, rules: Rules) -> Rules:
        own = disclosures.lower(self.symbols, self.spec.declarations, rules)
        embedded = (embedding.rules.disclosures for embedding in self.embeddings.values())
        return replace(rules, disclosures=own.union(*embedded))

    def _dialogue_type(self) -> str | None:
        """The last `type` line wins, so that a spec may differ from those that it extends."""
        names = [line.name for line in s.only(s.DialogueType, self.spec.declarations)]
        for name in names:
            if name.text not in DIALOGUE_TYPES:
                self.symbols.unknown(name, "type of dialogue", DIALOGUE_TYPES)
        return names[-1].text if names else None


def _assigned_states(locutions: dict[str, Locution]) -> set[str] | None:
    """The states of the flow that `phase` is set to. Returns None if one is computed, and so may be any."""
    states = set()
    for locution in locutions.values():
        for effect in locution.effects:
            if isinstance(effect, Assign) and effect.variable == "phase":
                if not isinstance(effect.value, Const) or not isinstance(effect.value.value, str):
                    return None
                states.add(effect.value.value)
    return states
