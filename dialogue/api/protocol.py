"""A protocol, and all that can be done with it. Each part is loaded when it is used."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from dialogue.api.options import CheckOptions, PlayOptions
from dialogue.checking.findings import Report
from dialogue.core.budget import Budget
from dialogue.core.errors import DialogueError, extra
from dialogue.language import compiler
from dialogue.language.diagnostics import Diagnostic
from dialogue.language.loading import library
from dialogue.referee import restoring
from dialogue.referee.program import Program
from dialogue.referee.referee import Referee
from dialogue.referee.setting import Predicate, Setting, SettingArguments, SettingKeywords, check_keywords
from dialogue.referee.state.arguments import read_participants
from dialogue.referee.verdict import Verdict
from dialogue.report.files import require_own_file
from dialogue.solve.results import Solution
from dialogue.transcripts.reading import Reading
from dialogue.transcripts.transcript import FileOrMoves
from dialogue.verify.compare.results import Comparison
from dialogue.verify.results import Finding, Verification

if TYPE_CHECKING:
    from dialogue.agents.runtime import Player, Run, Runtime, Step
    from dialogue.agents.simulation import Simulation
    from dialogue.minds import Minds
    from dialogue.pictures.picture import Picture
    from dialogue.verify.start import Start


class Protocol:
    """A compiled spec. It holds no dialogue's state, so one serves any number of referees."""

    def __init__(self, compiled: compiler.Compiled) -> None:
        self.rules = compiled.rules
        self.name = compiled.rules.name
        self.sources = compiled.sources
        self.files = ["-" if each.name == "<stdin>" else each.name for each in self.sources]
        self._reach = compiled.reach
        self._spec = compiled.spec
        self._versions: dict[str, Protocol | None] = {}

    @cached_property
    def program(self) -> Program:
        return Program(self.rules)

    def referee(
        self,
        participants: Iterable[str] | None = None,
        *,
        roles: Mapping[str, str] | None = None,
        parameters: Mapping[str, Any] | None = None,
        facts: Mapping[str, Iterable[Any]] | None = None,
        hosts: Mapping[str, Predicate] | None = None,
    ) -> Referee:
        """The referee of a new dialogue. Without `participants`, anyone may speak."""
        if (participants, roles, parameters, facts, hosts) == (None,) * 5:
            return self.program.referee(self._plain_setting)
        return self.program.referee(Setting(self.program, participants, roles, parameters, facts, hosts))

    def restore(
        self, snapshot: Mapping[str, Any], *, hosts: Mapping[str, Predicate] | None = None
    ) -> Referee:
        """A referee in the state of the snapshot, which is of these rules or of some that they take over."""
        return restoring.restore(self.program, snapshot, hosts)

    def earlier_version(self, fingerprint: str) -> "Protocol | None":
        """This protocol as it was under that fingerprint, if only bundled specs have changed since."""
        if fingerprint not in self._versions:
            compiled = compiler.compile_earlier(self._spec, fingerprint)
            self._versions[fingerprint] = None if compiled is None else Protocol(compiled)
        return self._versions[fingerprint]

    def check(self, *transcripts: FileOrMoves, **options: Unpack[CheckOptions]) -> Report:
        """What `dialogue check` finds. Each transcript is a file, or moves in memory."""
        from dialogue.api.checking import Checking

        check_keywords(self.check, options, CheckOptions)
        return Checking(self, transcripts, options).run()

    def verify(
        self,
        sizes: Mapping[str, int | range | str] | None = None,
        *,
        only: Iterable[str] | None = None,
        reach: str | None = None,
        start: Referee | None = None,
        agents: bool = False,
        prove: bool = False,
        way: str | None = None,
        timeout: float = 60,
        memory: int = 2048,
        progress: Callable[[str], None] | None = None,
        html: str | PathLike[str] | None = None,
        **setting: Unpack[SettingArguments],
    ) -> Verification:
        """What `dialogue verify` finds. `setting` takes the arguments of `referee`, but for `hosts`."""
        from dialogue.verify.agents import with_agents
        from dialogue.verify.verifier import Verifier

        check_keywords(self.verify, setting)
        if html is not None:
            require_own_file(Path(html), "html", self.files)
        given = self._start(start, setting)
        program, begin = self.program, given
        is_chosen = bool(sizes or given.participants)
        if agents:
            program, begin, sizes = with_agents(program, begin, sizes or {})
        extra = None if reach is None else self._reach(reach)
        budget = Budget(timeout, memory, progress)
        result = Verifier(program, begin, only, extra, way, budget).run(sizes, prove, is_chosen)
        if html is not None:
            from dialogue.report.html import verifications

            verifications.write(html, result, self.program, given)
        return result

    def compare(
        self,
        other: "Protocol",
        sizes: Mapping[str, int | range | str] | None = None,
        *,
        timeout: float = 60,
        memory: int = 2048,
        progress: Callable[[str], None] | None = None,
        **setting: Unpack[SettingArguments],
    ) -> Comparison:
        """Whether each dialogue that is legal here stays so under `other`. `setting` is as for `verify`."""
        from dialogue.verify.compare.comparer import Comparer

        check_keywords(self.compare, setting)
        return Comparer(self.program, other.program, **setting).run(sizes, Budget(timeout, memory, progress))

    def solve(
        self,
        role: str | None = None,
        outcome: str | None = None,
        *,
        sizes: Mapping[str, int | range | str] | None = None,
        timeout: float = 60,
        memory: int = 2048,
        progress: Callable[[str], None] | None = None,
        **setting: Unpack[SettingArguments],
    ) -> Solution:
        """What `dialogue solve` finds. `setting` takes the arguments of `referee`."""
        from dialogue.solve import solver

        check_keywords(self.solve, setting)
        referee = solver.seated(self.program, setting)
        return solver.solve(referee, role, outcome, sizes or {}, Budget(timeout, memory, progress))

    def play(self, players: Mapping[str, "Player"], **options: Unpack[PlayOptions]) -> "Run":
        """Lets the agents talk. docs/agents.md has the options; the rest go to `referee`."""
        check_keywords(self.play, options, PlayOptions)
        return self._runtime(players, **options).play()

    async def play_async(self, players: Mapping[str, "Player"], **options: Unpack[PlayOptions]) -> "Run":
        """As `play`, where an event loop is running."""
        check_keywords(self.play_async, options, PlayOptions)
        return await self._runtime(players, **options).play_async()

    def simulate(
        self,
        sizes: Mapping[str, int | range | str] | None = None,
        *,
        runs: int = 10,
        seed: int = 0,
        length: int = 20,
        plant: float = 0,
        agents: bool = False,
        **setting: Unpack[SettingArguments],
    ) -> "Simulation":
        """What `dialogue simulate` writes. `setting` takes the arguments of `referee`."""
        from dialogue.agents.simulation import Simulation

        check_keywords(self.simulate, setting)
        return Simulation(self.program, setting, sizes or {}, runs, seed, length, plant, agents)

    def export(
        self,
        to: str,
        sizes: Mapping[str, int | range | str] | None = None,
        **setting: Unpack[SettingArguments],
    ) -> str:
        """One instance, for another model checker. `to` is "promela"."""
        from dialogue.verify import promela

        check_keywords(self.export, setting)
        if to != "promela":
            raise DialogueError(f"a protocol can be exported to promela, but not to {to}")
        return promela.export(self.program, self._start(None, setting), sizes or {})

    def draw(
        self,
        kind: str | None = None,
        transcript: str | PathLike[str] | None = None,
        *,
        sizes: Mapping[str, int | range | str] | None = None,
        role: str | None = None,
        outcome: str | None = None,
        timeout: float = 10,
        reading: Reading | None = None,
        **setting: Unpack[SettingArguments],
    ) -> "Picture":
        """What `dialogue draw` draws. `setting` takes the arguments of `referee`."""
        from dialogue.pictures import arguments, dialogues, flows, kinds, mechanisms, replies, sequences
        from dialogue.pictures.picture import Picture

        check_keywords(self.draw, setting)
        rules, kind = self.rules, kinds.chosen(kind, bool(transcript), bool(sizes), bool(role or outcome))
        if transcript:
            read = dialogues.read(transcript, self.program, setting, reading)
            return Picture(
                sequences.of_dialogue(read) if kind == "sequence" else arguments.graph(read), [transcript]
            )
        if kind == "states":
            from dialogue.pictures import states

            return Picture(states.graph(self.program, self._start(None, setting), sizes or {}, timeout))
        if kind == "strategy":
            from dialogue.pictures import strategies

            return Picture(
                strategies.graph(self.solve(role, outcome, sizes=sizes, timeout=timeout, **setting), rules)
            )
        if kind == "agent":
            return Picture(mechanisms.graph(rules))
        return Picture(flows.machine(rules, rules.flow) if rules.flow else replies.graph(rules))

    def aif(
        self,
        transcript: str | PathLike[str],
        *,
        reading: Reading | None = None,
        **setting: Unpack[SettingArguments],
    ) -> dict[str, Any]:
        """A dialogue's argument map as AIF, in JSON data. `setting` takes the arguments of `referee`."""
        from dialogue.pictures import aif, dialogues

        check_keywords(self.aif, setting)
        return aif.document(dialogues.read(transcript, self.program, setting, reading, whole=True))

    def __repr__(self) -> str:
        return f"<Protocol {self.name}>"

    def _runtime(
        self,
        players: Mapping[str, "Player"],
        mechanisms: bool = True,
        max_moves: int = 1000,
        timeout: float = 60,
        log: Callable[["Step"], object] | None = None,
        minds: "Minds | None" = None,
        **setting: Unpack[SettingKeywords],
    ) -> "Runtime":
        from dialogue.agents.runtime import Runtime

        if not isinstance(players, Mapping) or read_participants(players) != tuple(players):
            raise DialogueError("players maps each agent's name, as trimmed text, to its decisions")
        referee = self.referee(players, **setting)
        machine = self.rules.machine if mechanisms else None
        return Runtime(referee, players, machine, max_moves, timeout, log, minds)

    def _start(self, referee: Referee | None, setting: SettingArguments) -> "Start":
        from dialogue.verify import start

        if referee is None:
            return start.as_given(self.program, setting)
        if referee.program.rules.fingerprint != self.rules.fingerprint or any(setting.values()):
            raise DialogueError(f"start must be a referee of {self.name}, and brings its own setting")
        return start.from_referee(referee)

    @cached_property
    def _plain_setting(self) -> Setting:
        return Setting(self.program)


def load(protocol: str | PathLike[str]) -> Protocol:
    """A bundled protocol by name, or a `.dlg` file. Raises SpecError with all the mistakes of a spec."""
    path = library.find(protocol)
    if path in library.bundled().values():
        return _bundled(path.stem)
    return Protocol(compiler.compile_spec(library.read(path), path))


def loads(text: str, name: str = "<spec>") -> Protocol:
    """A protocol from the text of its spec. It can extend bundled protocols only."""
    return Protocol(compiler.compile_spec(library.source(text, name)))


def lint(protocol: str | PathLike[str]) -> list[Diagnostic]:
    """A spec's errors and warnings."""
    path = library.find(protocol)
    return compiler.analyse(library.read(path), path)


def import_aea(file: str | PathLike[str]) -> str:
    """The text of a spec for the AEA protocol specification in this file. `loads` compiles it."""
    with extra("aea"):
        from dialogue.language.aea import specification, writer

    source = library.read(Path(file))
    text = writer.write(specification.read(source))
    loads(text, f"the spec made from {source.name}")  # it may be past one of the language's limits
    return text


def protocols() -> list[str]:
    """The names of the bundled protocols."""
    return list(library.bundled())


@lru_cache
def _bundled(name: str) -> Protocol:
    path = library.bundled()[name]
    return Protocol(compiler.compile_spec(library.read(path), path))


def _displayed(thing: Any, include: object = None, exclude: object = None) -> dict[str, str]:
    from dialogue.pictures import notebook
    from dialogue.pictures.picture import Picture

    return (
        thing.draw() if isinstance(thing, Protocol) else Picture(notebook.figure(thing))
    )._repr_mimebundle_()


# Jupyter looks for this method. It is given here, since the layers of these classes know nothing of pictures.
for _class in (Protocol, Referee, Verdict, Finding, Verification):
    _class._repr_mimebundle_ = _displayed  # type: ignore[union-attr]
