"""An AEA specification as the text of a spec. Its words get in only as names made here, or quoted."""

import re
from collections.abc import Callable, Iterable, Iterator
from textwrap import wrap
from unicodedata import normalize

from dialogue.core.names import ENVELOPE, field_key, fold, listed
from dialogue.core.notation import printable, quoted
from dialogue.core.types import BUILT_IN
from dialogue.language.aea.specification import Content, Dialogue, Specification
from dialogue.language.typechecking.symbols import RESERVED

_WIDTH = 110
_NAME = re.compile(r"[^\W\d]\w*(-[^\W\d]\w*)*")
_EXACT = {"pt:str": "Text", "pt:int": "Int", "pt:bool": "Bool"}
_COLLECTIONS = {"pt:list": "Seq", "pt:set": "Set"}
_OURS = ("said", "party")
# As a value or an outcome, these would be read as something else.
_KEYWORDS = {
    *RESERVED, *ENVELOPE, *_OURS, "and", "or", "not", "implies", "is", "in", "matches", "if", "then", "else",
    "otherwise", "for", "exists", "forall", "always", "sometimes", "eventually", "when",
}  # fmt: skip

_PARTIES = """\
# A dialogue is between two agents. Either may answer any earlier message, even its own, and more than once.
extend {all}(to: Agent?)
  parties: party(speaker) or at most one party(_)
    else "{{speaker}} is not one of this dialogue's two agents"
  addressee: to is none or to != speaker
    and (party(to) or not party(_) or party(speaker) and at most one party(_))
    else "a message goes to the other of the dialogue's two agents"
  add party(speaker)
  add party(to) if to is not none"""
_OPENS = 'not said(_, _) and (reply_to is none or reply_to is "0")'


def write(specification: Specification) -> str:
    return "\n\n".join(filter(None, map("\n".join, _Writer(specification).paragraphs()))) + "\n"


class _Writer:
    def __init__(self, specification: Specification) -> None:
        self.specification = specification
        self.acts = _renamed(specification.acts, (), fold, "act")
        kinds = (
            kind for act in specification.acts.values() for each in act.values() for kind in _opaque(each)
        )
        self.sorts: dict[str, str] = {}
        for kind in dict.fromkeys(kinds):
            taken = {*BUILT_IN, "Set", "Seq", "Role", "Act", *self.sorts.values()}
            self.sorts[kind] = _fresh(kind[3].upper() + kind[4:], taken, str, "Aea")

    def paragraphs(self) -> Iterator[Iterable[str]]:
        dialogue = self.specification.dialogue
        yield self._header()
        yield self._sorts()
        if dialogue:
            yield self._state(dialogue)
            names = self.acts.values()  # `extend any` would mean a locution of that name alone
            yield [_PARTIES.format(all=", ".join(names) if "any" in map(fold, names) else "any")]
        else:
            yield _comment("The specification has no dialogue section, so any message may come at any time.")
        for act in self.acts:
            yield [*self._signature(act), *(self._rules(act, dialogue) if dialogue else ())]
        if dialogue:
            yield self._endings(dialogue)

    def _header(self) -> Iterator[str]:
        specification = self.specification
        yield from _comment(f"Imported from the AEA protocol specification {specification.identifier}.")
        yield f"protocol {_fresh(specification.name, set(), fold, 'aea')}"
        if about := " ".join(specification.description.split()):
            yield f"about {quoted(printable(about))}"

    def _sorts(self) -> Iterator[str]:
        for kind, name in self.sorts.items():
            alias = "" if kind == "pt:bytes" else " = Json"
            yield f"sort {name}{alias}" + ("" if name.lower() == kind[3:].lower() else f"    # {kind}")

    def _state(self, dialogue: Dialogue) -> Iterator[str]:
        if dialogue.roles:
            yield from _comment(f"AEA's roles, tied to no speech act: {', '.join(dialogue.roles)}.")
        yield from _filled("enum Act: ", map(self._value, self.acts))
        yield "store said(message: Move, act: Act)"
        yield "store party(agent: Agent)"

    def _signature(self, act: str) -> Iterator[str]:
        name, contents = self.acts[act], self.specification.acts[act]
        names = _renamed(contents, (*ENVELOPE, *RESERVED, *_OURS), field_key, "content")
        if name != act:
            yield from _comment(f"AEA calls this speech act {quoted(act)}.")
        for theirs, content in contents.items():
            if names[theirs] != theirs:
                yield from _comment(
                    f"{names[theirs]} is AEA's {quoted(theirs)}, a name that is not free here."
                )
            if "Json" in re.findall(r"\w+", self._type(content)):
                yield f"# {names[theirs]} is a {content}."
        parameters = [f"{names[theirs]}: {self._type(content)}" for theirs, content in contents.items()]
        if parameters or name.rpartition("-")[2] in _KEYWORDS:  # a line that ends in `or` would go on
            yield from _filled(f"locution {name}(", parameters, ")")
        else:
            yield f"locution {name}"

    def _type(self, content: Content) -> str:
        if content.kind == "pt:optional":
            return self._type(content.items[0]).removesuffix("?") + "?"
        if content.kind in _COLLECTIONS:
            item = content.items[0]
            return f"{_COLLECTIONS[content.kind]}[{'Json' if item.items else self._type(item)}]"
        return _EXACT.get(content.kind) or self.sorts.get(content.kind, "Json")

    def _rules(self, act: str, dialogue: Dialogue) -> Iterator[str]:
        targets = [each for each in self.acts if act in dialogue.reply[each]]
        ways = [f"said(reply_to, {self._value(each)})" for each in targets]
        needs = [f"answer an earlier {listed(self.acts[each] for each in targets)}"] if targets else []
        if act in dialogue.initiation:
            ways, needs = [_OPENS, *ways], ["be the first message, with no reply_to", *needs]
        sentence = f"must {', or '.join(needs)}" if needs else "neither opens a dialogue nor answers anything"
        rule = "reply" if targets or not needs else "initiation"
        line = f"  {rule}: {' or '.join(ways) or 'false'}"
        yield line if len(line) <= _WIDTH else f"  {rule}: " + "\n    or ".join(ways)
        yield f'    else "{self.acts[act]} {sentence}"'
        yield f"  add said(id, {self._value(act)})"

    def _endings(self, dialogue: Dialogue) -> Iterator[str]:
        if dialogue.end_states:
            states = ", ".join(dialogue.end_states)
            yield from _comment(f"AEA's end states, tied to no speech act: {states}.")
        if dialogue.kept:
            yield from _comment(
                "AEA keeps a terminated dialogue, so its earlier messages can still be answered."
            )
        for act in dialogue.termination:
            outcome = self.acts[act]
            if outcome in _KEYWORDS:
                outcome += "_"
            yield f"{'stop' if dialogue.kept else 'end'} {outcome} when said(_, {self._value(act)})"

    def _value(self, act: str) -> str:
        name = self.acts[act]
        return quoted(name) if name in _KEYWORDS else name


def _opaque(content: Content) -> Iterator[str]:
    """The types in it that become sorts."""
    if not content.items and content.kind not in _EXACT:
        yield content.kind
    elif content.kind == "pt:optional" or (content.kind in _COLLECTIONS and not content.items[0].items):
        yield from _opaque(content.items[0])


def _renamed(
    names: Iterable[str], taken: Iterable[str], key: Callable[[str], str], prefix: str
) -> dict[str, str]:
    """Names that are fine come first in the choosing, so that none is displaced by one that was mended."""
    used = set(map(key, taken))
    chosen = dict.fromkeys(names, "")
    for name in sorted(chosen, key=lambda name: _fresh(name, used, key, prefix) != name):
        chosen[name] = _fresh(name, used, key, prefix)
        used.add(key(chosen[name]))
    return chosen


def _fresh(name: str, used: set[str], key: Callable[[str], str], prefix: str) -> str:
    name = normalize("NFC", name)
    if not _NAME.fullmatch(name):
        name = re.sub(r"\W+", "_", name).strip("_")
    if not _NAME.fullmatch(name) or not fold(name) or key(name) in used:
        name = f"{prefix}_{name}".rstrip("_-") if name.strip("_-") else prefix
    found, number = name, 1
    while key(found) in used:
        found = f"{name}_{(number := number + 1)}"
    return found


def _comment(text: str) -> list[str]:
    return wrap(printable(text), _WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _filled(head: str, items: Iterable[str], tail: str = "") -> list[str]:
    """A list with commas, which goes on to further lines only between its items."""
    lines = [head]
    for number, item in enumerate(items):
        if number and len(lines[-1]) + len(item) + 3 > _WIDTH:
            lines[-1:] = [lines[-1] + ",", "    " + item]
        else:
            lines[-1] += ", " * bool(number) + item
    lines[-1] += tail
    return lines
