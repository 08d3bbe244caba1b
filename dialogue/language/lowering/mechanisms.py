"""Lowers `mechanism`, `transition` and `agents start in`."""

from typing import TypeAlias

from dialogue.core import types as t
from dialogue.core.expressions import Local
from dialogue.core.mechanisms import OTHERS, Machine, Mechanism, Output, Place, Transition
from dialogue.core.protocol import Locution
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols

_Line: TypeAlias = s.Mechanism | s.Transition | s.StartIn


def lower(
    symbols: Symbols, declarations: list[s.Declaration], locutions: dict[str, Locution]
) -> Machine | None:
    lines = [line for line in declarations if isinstance(line, _Line)]
    return _Builder(symbols, lines, locutions).machine() if lines else None


class _Builder:
    def __init__(self, symbols: Symbols, lines: list[_Line], locutions: dict[str, Locution]) -> None:
        self.symbols, self.lines, self.locutions = symbols, lines, locutions
        self.declared: dict[str, s.Mechanism] = {}
        self.slots: dict[Place, tuple[Local, ...]] = {}
        self.written: dict[Place, s.Output] = {}
        for mechanism in s.only(s.Mechanism, lines):
            name = mechanism.name
            if name.text in self.declared or name.text in locutions:
                symbols.error(name, "duplicate", f"the name {name.text} is taken", "Choose another.")
            self.declared[name.text] = mechanism
            self.slots[Place(name.text)] = symbols.columns(mechanism.parameters)

    def machine(self) -> Machine | None:
        before = self.symbols.diagnostics.errors
        mechanisms = {name: self._mechanism(line) for name, line in self.declared.items()}
        transitions: dict[str, Transition] = {}
        for line in s.only(s.Transition, self.lines):
            if found := self._transition(line, list(transitions.values())):
                transitions[found.name] = found
        if self.symbols.diagnostics.errors == before and not self.symbols.broken:
            left = {each.source for each in transitions.values() if each.who == "speaker"}
            for place in (place for place in self.written if place not in left):
                hint = f"Add `transition NAME: {place} -> ...`."
                self.symbols.error(self.written[place], "transition", f"no rule leads on from {place}", hint)
        start = self._start()
        return Machine(start, mechanisms, tuple(transitions.values()), self.slots) if start else None

    def _start(self) -> Place | None:
        starts = [line.mechanism for line in s.only(s.StartIn, self.lines)]
        if not starts:
            hint = "Write `agents start in MECHANISM`."
            first = next(line for line in self.lines if not isinstance(line, s.StartIn))
            self.symbols.error(first.name, "transition", "nothing says where agents start", hint)
            return None
        place = self._place(starts[-1], None)
        if place and self.slots[place]:
            cause = f"agents cannot start in {place}, which has parameters"
            self.symbols.error(starts[-1], "transition", cause, "Start in one that has none.")
        return place

    def _mechanism(self, line: s.Mechanism) -> Mechanism:
        name, title = line.name, line.title
        outputs = {output: node for node in line.outputs if (output := self._output(node))}
        for output, node in outputs.items():
            slots = {each.name: each for each in self.slots[Place(name.text)]}
            for local in self._parameters(output):
                if slots.setdefault(local.name, local) != local:
                    cause = (
                        f"{local.name} is {slots[local.name].type} here, but {local.type} in {output.name}"
                    )
                    self.symbols.error(node, "type", cause, "Give both one type, or rename one.")
            self.slots[Place(name.text, output)] = tuple(slots.values())
            self.written[Place(name.text, output)] = node
        if not any(each.kind == "plain" for each in outputs):
            cause = f"{name.text} has no output for when it can do nothing else"
            self.symbols.error(name, "transition", cause, "Add one, such as `listen`.")
        return Mechanism(name.text, self.symbols.string(title) if title else "", tuple(outputs))

    def _output(self, node: s.Output) -> Output | None:
        word, name = node.word, node.name
        if not name:
            return Output("plain", word.text)
        if word.text == "utter" and name.text in self.locutions:
            return Output("utter", name.text)
        if word.text == "do" and name.text in self.declared:
            return Output("do", name.text)
        if word.text == "utter":
            self.symbols.unknown(name, "locution", self.locutions)
        elif word.text == "do":
            self.symbols.unknown(name, "mechanism", self.declared)
        else:
            self.symbols.unknown(word, "kind of output", ("utter", "do"))
        return None

    def _parameters(self, output: Output) -> tuple[Local, ...]:
        if output.kind == "utter":
            return self.locutions[output.name].locals[1:]
        return self.slots[Place(output.name)] if output.kind == "do" else ()

    def _place(self, name: s.Name, node: s.Output | None) -> Place | None:
        if name.text not in self.declared:
            self.symbols.unknown(name, "mechanism", self.declared)
            return None
        output = self._output(node) if node else None
        if node and output and Place(name.text, output) not in self.slots:
            hint = "Add it to the mechanism's outputs."
            self.symbols.error(node, "transition", f"{name.text} has no output {output}", hint)
            return None
        return None if node and not output else Place(name.text, output)

    def _transition(self, line: s.Transition, earlier: list[Transition]) -> Transition | None:
        error = self.symbols.error
        name, who = line.name, line.who
        source = self._place(line.source, line.source_output)
        target = self._place(line.target, line.target_output)
        if not (source and source.output and target):
            return None
        found = Transition(name.text, source, who.text if who else "speaker", target)
        uttered = self._parameters(source.output) if source.output.kind == "utter" else None
        hearers = [each.name for each in uttered or () if t.present(each.type) == t.AGENT] + [OTHERS]
        if who and uttered is None:
            error(who, "transition", "only an utterance moves other agents", f"Remove `{who.text}:`.")
        elif who and found.who not in ("speaker", *hearers):
            self.symbols.unknown(who, "hearer", ["speaker", *hearers])
        elif who and found.who != "speaker":
            viewers = self.locutions[source.output.name].seen_by
            if viewers is not None and found.who not in (e.name for e in viewers if isinstance(e, Local)):
                cause = f"{source.output.name} is private, and this rule would give it away"
                error(who, "private", cause, "Name only the speaker, and parameters that it is `seen by`.")
        if line.target_output and target.output and target.output.kind == "utter":
            error(
                line.target_output, "transition", "only a decision can lead to an utterance", "Leave it out."
            )
        for slot in (slot for slot in self.slots[target] if slot not in self.slots[source]):
            cause = f"{target} needs {slot.name}: {slot.type}, which {source} does not have"
            error(line.target, "transition", cause, "Values pass on by name and type.")
        for other in earlier:
            if other.name == found.name or (other.source, other.who) == (source, found.who):
                error(
                    name, "duplicate", f"{other.name} has this name, or covers this case", "Keep one of them."
                )
        return found
