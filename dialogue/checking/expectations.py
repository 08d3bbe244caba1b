"""Transcripts as tests: a move's `expect` names the rule that it breaks, and `ends` how its dialogue ends."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from dialogue.checking.check import Check
from dialogue.checking.findings import Insincere, Violation
from dialogue.checking.observer import JudgedMove, Observer
from dialogue.core.errors import DialogueError
from dialogue.core.expressions import TRUE
from dialogue.core.files import read_json
from dialogue.core.names import field_key, fold, listed
from dialogue.core.notation import printable
from dialogue.core.values import absent
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Setting
from dialogue.referee.verdict import Status
from dialogue.transcripts import advice
from dialogue.transcripts.facts import read_facts
from dialogue.transcripts.reading import Reading

_NOT_TRANSCRIPTS = (".md", ".dlg", ".py", ".pyc", ".svg", ".png", ".apx")
_SLIPS = {"expected": "expect", "expects": "expect", "end": "ends"}
_SETTING = "setting.json"
_PARTS = ("participants", "roles", "parameters", "facts")


class Failure(Struct):
    file: str
    line: int
    message: str


class Results(Struct, kw_only=True):
    format: int = 1
    protocol: str
    passed: list[str] = []
    failures: list[Failure] = []
    unchecked: list[str] = []  # rules that could not be judged
    unexercised: list[str] = []

    def exit_code(self) -> int:
        return 1 if self.failures else 3 if self.unchecked else 0


def stated(folder: Path) -> dict[str, Any]:
    """The arguments of `referee` in the folder's own setting.json, if it has one."""
    if not (path := folder / _SETTING).is_file():
        return {}
    given = read_json(path)
    if not isinstance(given, dict) or not given.keys() <= set(_PARTS):
        raise DialogueError(f"{path}: a setting is an object with any of {listed(_PARTS, 'and')}")
    if isinstance(given.get("facts"), str):
        given["facts"] = read_facts(folder / given["facts"])
    return given


def run(
    program: Program, folder: Path, given: Mapping[str, Any] | None = None, leave_out: Path | None = None
) -> Results:
    """A subfolder's setting overrules its parent's, and `given` overrules both."""

    @cache
    def setting(place: Path) -> Setting:
        above = [each for each in reversed(place.parents) if each.is_relative_to(folder)]
        arguments = _merged(*map(stated, [*above, place]), given or {})
        return Setting(program, **arguments, without_hosts=True)

    files = [folder] if folder.is_file() else sorted(_transcripts(folder))
    files = [each for each in files if not (leave_out and each.samefile(leave_out))]
    if not files:
        raise DialogueError(f"{folder} has no transcripts")
    results = Results(protocol=program.rules.name)
    exercised: set[str] = set()
    for file in files:
        trial = _Trial(exercised)
        report = Check(setting(file.parent), [file], Reading(), observers=[trial]).run()
        failures = [
            Failure(str(file), line, printable(message)) for line, message in trial.finish(report.violations)
        ]
        results.failures += failures
        results.passed += [] if failures else [str(file)]
        results.unchecked += [
            rule for rule, lacks in report.lacking.items() if lacks != "time" or report.timed
        ]
    results.unchecked = list(dict.fromkeys(results.unchecked))
    results.unexercised = [rule for rule in program.rules.rule_names() if rule not in exercised]
    return results


def _merged(*settings: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for part, value in (item for each in settings for item in each.items() if item[1] is not None):
        both = isinstance(value, dict) and isinstance(found.get(part), dict)
        found[part] = found[part] | value if both else value
    return found


def _transcripts(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        is_setting = path.name == _SETTING or path.name.endswith(("facts.json", "minds.json"))
        if path.is_file() and not (hidden or is_setting) and path.suffix.lower() not in _NOT_TRANSCRIPTS:
            yield path


class _Trial(Observer):
    """Compares one transcript with the verdicts that it states."""

    sees_each_move = True

    def __init__(self, exercised: set[str]) -> None:
        self.exercised = exercised
        self._referees: dict[str | None, Referee] = {}
        self.failures: list[tuple[int, str]] = []
        self._legal: dict[int, tuple[int, str]] = {}  # by number: each such move's line, and what it expects
        self.endings: dict[str | None, tuple[int, str | None]] = {}

    def after_move(self, judged: JudgedMove) -> Iterable[Insincere]:
        self._referees[judged.conversation] = judged.referee
        conversation, line, move, verdict = judged.conversation, judged.line, judged.move, judged.verdict
        said = {field_key(name): str(value).strip() for name, value in move.items() if not absent(value)}
        for slip, meant in (each for each in _SLIPS.items() if each[0] in said):
            if meant not in said and slip not in advice.parameters(judged.referee.program.rules):
                self.failures.append((line, f"the field {slip} is not read; did you mean {meant}?"))
        expected = said.get("expect", "legal")
        if verdict.rule:
            self._compare(line, expected, verdict.rule, verdict.reason)
        elif locution := judged.referee.program.form.locutions.get(fold(move["locution"])):
            self._legal[judged.number] = line, expected  # a deadline may yet turn out to have passed
            # A permission is exercised by being used.
            self.exercised.update(guard.rule for guard in locution.guards if guard.condition == TRUE)
        self.endings[conversation] = line, said.get("ends", self.endings.get(conversation, (0, None))[1])
        return ()

    def _compare(self, line: int, expected: str, rule: str | None, reason: str) -> None:
        if fold(expected) != fold(rule or "legal"):
            got = f"it breaks {rule}: {reason}" if rule else "it is legal"
            self.failures.append((line, f"expected {expected}, but {got}"))
        elif rule:
            self.exercised.add(rule)

    def finish(self, found: list[Violation]) -> list[tuple[int, str]]:
        silences = {each.move: (each.rule, each.message) for each in found if each.silent}
        for number, (line, stated_rule) in self._legal.items():
            self._compare(line, stated_rule, *silences.get(number, (None, "")))
        for conversation, (line, expected) in self.endings.items():
            referee = self._referees[conversation]
            finished = referee.status != Status.UNFINISHED
            actual = [referee.status.value, *filter(None, [referee.outcome]), *["complete"] * finished]
            if fold(expected or "complete") not in map(fold, actual):
                got = referee.outcome or referee.status.value
                self.failures.append(
                    (line, f"expected the dialogue to end {expected or 'complete'}, but it ends {got}")
                )
            elif not finished:
                self.exercised.update(
                    each["rule"] for each in referee.obligations() if each["when"] == "before the end"
                )
        return sorted(self.failures, key=lambda failure: failure[0])
