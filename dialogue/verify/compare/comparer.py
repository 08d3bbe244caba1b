"""Puts the product to the verifier, and plays what that finds through both real referees."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from dialogue.core.budget import Budget
from dialogue.core.errors import DialogueError
from dialogue.core.names import ENVELOPE, counted, listed
from dialogue.core.protocol import Rules
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting
from dialogue.referee.state.arguments import by_name, read_facts
from dialogue.referee.verdict import Status
from dialogue.verify.compare import copies
from dialogue.verify.compare.fields import keyed
from dialogue.verify.compare.product import REFUSED, pairs, product
from dialogue.verify.compare.results import Comparison
from dialogue.verify.compare.seeker import Seeker
from dialogue.verify.compare.shapes import HOST
from dialogue.verify.replay import Unconfirmed
from dialogue.verify.results import Finding, in_words
from dialogue.verify.start import Start, from_setting, require_allowed, require_no_hosts

_KINDS = {"roles": "role", "parameters": "parameter", "facts": "fact"}


class Comparer:
    def __init__(
        self, a: Program, b: Program, participants: Iterable[str] | None = None, **given: Any
    ) -> None:
        require_no_hosts(given)
        self.a, self.b = a, b
        self.given = {
            key: by_name(_KINDS[key], values, _named(a.rules, key) | _named(b.rules, key))
            for key, values in given.items()
            if values is not None and key != "hosts"
        }
        if (facts := self.given.get("facts")) is not None:
            self.given["facts"] = facts = facts or _named(a.rules, "facts") | _named(b.rules, "facts")
            for each in a, b:
                if _named(each.rules, "facts"):
                    read_facts(each.rules, _taken(each.rules, "facts", facts) or None)
        self.product = product(a.rules, b.rules, {name for each in self.given.values() for name in each})
        self.program = Program(self.product.rules)
        self.start = self._start(participants)

    def run(self, sizes: Mapping[str, Any] | None, budget: Budget) -> Comparison:
        a, b = self.a.rules, self.b.rules
        goals = [each.name for each in self.product.rules.claims.properties]
        result = Comparison(protocol=a.name, other=b.name, verdict="within", notes=list(self._notes()))
        doubts = list(_read_otherwise(a, b))
        if self.product.requires_more:
            doubts.append(f"{b.name} has other requirements of its setting, which are not compared")
        verifier = Seeker(self.program, self.start, goals, None, None, budget)
        asked = verifier.vocabulary.read_sizes(sizes or {})
        found = []
        if goals:
            search = verifier.run({**verifier.usual_sizes(), **asked} if asked else None, prove=False)
            if asked:
                result.sizes, result.bounds = search.sizes, search.bounds
            if unknown := [each for each in search.properties if each.verdict == "unknown"]:
                result.sizes, result.bounds = (
                    result.sizes or unknown[0].sizes,
                    result.bounds or unknown[0].bounds,
                )
                doubts.append(_why(unknown[0]))
            for finding in (each for each in search.properties if each.trace is not None):
                try:
                    found.append(self._replayed(finding, result))
                except (Unconfirmed, DialogueError) as error:
                    doubts.append(f"A dialogue was found that may differ, but {error}")
        if found:
            first, *others = sorted(found, key=lambda each: len(each.trace or ()))
            first.notes += [_also(each) for each in others if each.rule]
            return first
        if doubts:
            return replace(result, verdict="unknown", message=f"{doubts[0].rstrip('.')}.")
        return replace(result, any_size=not (goals and asked))

    def _start(self, participants: Iterable[str] | None) -> Start:
        setting: dict[str, Any] = {}
        for key, values in self.given.items():
            ours, theirs = (_taken(each.rules, key, values) for each in (self.a, self.b))
            setting[key] = ours | {self.product.name(name): value for name, value in theirs.items()}
        if "facts" in setting:
            setting["facts"] = _named(self.product.rules, "facts") | setting["facts"]
        start = from_setting(self.program, participants, **setting)
        start = replace(start, stores={n: rows for n, rows in start.stores.items() if not n.startswith(HOST)})
        require_allowed(self.program, start)
        return start

    def _replayed(self, finding: Finding, result: Comparison) -> Comparison:
        setting: dict[str, dict[str, Any]] = {}
        for key, values in finding.setting.items():
            for name, value in values.items():
                kind = "hosts" if name.startswith(HOST) else key
                setting.setdefault(kind, {})[name.removeprefix("B's ").removeprefix(HOST)] = value
        ours = self._referee(self.a, setting, {})
        tied = {name: value for name, value in ours.variables().items() if name in self.product.tied}
        theirs = self._referee(self.b, setting, tied)
        trace = [move | {"locution": move["locution"].removesuffix(REFUSED)} for move in finding.trace or ()]
        trace = copies.merged(trace)
        result = replace(result, sizes=finding.sizes, bounds=finding.bounds)
        found = partial(replace, result, verdict="differs", shortest=finding.shortest, setting=setting)
        for n, move in enumerate(trace, 1):
            if not (allowed := ours.submit(move)):
                raise Unconfirmed(f"{result.protocol} refuses its move {n}: {allowed.reason}")
            if not (verdict := theirs.submit(move)) or (verdict.late and not allowed.late):
                kind = "late" if verdict.late else "refused"
                return found(kind=kind, trace=trace[:n], rule=verdict.rule, message=verdict.reason)
        if ours.status != Status.UNFINISHED and theirs.status == Status.UNFINISHED:
            owed = " ".join(each["message"] for each in theirs.obligations()[:3])
            return found(kind="unfinished", trace=trace, message=owed or "It may not stop here.")
        if ours.outcome and ours.outcome != theirs.outcome:
            said = f"Its outcome was {ours.outcome}, and is now {theirs.outcome or 'unnamed'}."
            return found(kind="outcome", trace=trace, message=said)
        raise Unconfirmed(f"{result.other} accepts it; a parameter's two types may be too unlike to compare")

    def _referee(self, program: Program, chosen: Mapping[str, Any], tied: Mapping[str, Any]) -> Referee:
        setting = {key: self.given.get(key, {}) | chosen.get(key, {}) for key in _KINDS}
        setting["parameters"] |= tied
        taken: dict[str, Any] = {key: _taken(program.rules, key, values) for key, values in setting.items()}
        yes = chosen.get("hosts", {})
        hosts = {name: partial(_is_among, yes.get(name, [])) for name in program.rules.hosts}
        return program.referee(Setting(program, self.start.participants, **taken, hosts=hosts))

    def _notes(self) -> Iterator[str]:
        """What the verdict takes for granted, and what it leaves aside."""
        a, b = self.a.rules, self.b.rules
        names = [name.removeprefix("B's ") for name in self.start.open(self.product.rules)]
        allowed = " that `require` allows" * bool(a.requirements)
        if unset := [name for name in names if not name.startswith(HOST)]:
            yield f"{listed(unset, 'and')} may be anything{allowed}, since no value was given"
        ours, theirs = (_named(each, "parameters") for each in (a, b))
        if preset := [
            name for name in ours | theirs if name not in (*unset, *self.given.get("parameters", ()))
        ]:
            yield f"only the default of {listed(preset, 'and')} was compared"
        if a.hosts or b.hosts:
            yield "a host is taken to give one answer to one question, in both and throughout a dialogue"
        for mine, other in ((mine, other) for mine, other in pairs(a, b) if other):
            for one, two, what in (mine, other, "no longer has"), (other, mine, "is only tried without"):
                extra = (p for key, p in keyed(one).items() if key not in (*keyed(two), *ENVELOPE))
                if names := [each.name for each in extra if one is mine or not each.required]:
                    yield f"{other.name} {what} {listed(names, 'and')}"
        aside = {
            "who sees what": a.has_secrets or b.has_secrets,
            "the details of outcomes": any(each.details for each in a.endings),
            "mechanisms": a.machine or b.machine,
            "properties": a.claims.properties or b.claims.properties,
        }
        if any(aside.values()):
            yield f"not compared: {listed((what for what, there in aside.items() if there), 'and')}"


def _named(rules: Rules, key: str) -> dict[str, Any]:
    """The roles, parameters or facts, each with no rows."""
    parts = rules.stores if key == "facts" else rules.variables
    return {name: [] for name, each in parts.items() if each.kind == _KINDS[key]}


def _taken(rules: Rules, key: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in _named(rules, key)}


def _is_among(rows: list[list[Any]], *question: Any) -> bool:
    return list(question) in rows


def _read_otherwise(a: Rules, b: Rules) -> Iterator[str]:
    """The search gives each parameter as a field of its own, and never within another."""
    for ours, theirs in pairs(a, b):
        for key, each in keyed(theirs).items() if theirs else ():
            old = keyed(ours).get(key, replace(each, within=None, path=()))
            if (old.within, old.path) != (each.within, each.path):
                yield f"The two read {ours.name}'s {each.name} from different places, which is not compared"


def _why(unknown: Finding) -> str:
    if not unknown.sizes:
        return f"The search did not finish: {unknown.reason}"
    return f"A search with {in_words(unknown.sizes)} found no difference, but one may lie beyond it"


def _also(other: Comparison) -> str:
    return f"a dialogue of {counted(len(other.trace or ()), 'move')} also breaks {other.rule}"
