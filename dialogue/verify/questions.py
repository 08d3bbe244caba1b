"""One property on its way to a verdict: what each search adds to what is known, and how that is put."""

from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from dialogue.core import expressions as x
from dialogue.core.budget import Spent
from dialogue.core.names import counted, listed
from dialogue.core.properties import BUILT_IN, OF_AGENTS, Property
from dialogue.referee.program import Program
from dialogue.verify import assumptions, cutoff
from dialogue.verify.decide import Answer, Decider, Example
from dialogue.verify.instance import Instance
from dialogue.verify.moves import ALL
from dialogue.verify.replay import Replay, Unconfirmed
from dialogue.verify.responses import Response
from dialogue.verify.results import Finding, in_words
from dialogue.verify.vocabulary import Vocabulary

_SMALL = 20_000  # states, up to which the longest dialogue is worked out


class Question:
    def __init__(
        self, program: Program, name: str, claim: Property | None, excused: frozenset[str] | None
    ) -> None:
        self.program, self.name, self.claim = program, name, claim
        self.says = claim.text if claim else (BUILT_IN | OF_AGENTS)[name]
        self.wants_witness = name == "every-move-usable" or bool(claim and claim.kind == "sometimes")
        self.excused = excused
        self.found: Finding | None = None  # a counterexample, a witness, or a refutation
        self.proof: str | None = None
        self.searched: list[Instance] = []  # to the end, and with nothing new found
        self.doubt: str | None = None
        self.way: str | None = None
        self.unused = list(program.rules.locutions)
        self.arose = not (claim and claim.premise)
        self.never_arises = self._looked = False
        self.longest: tuple[int, Instance] | None = None
        self.tried_proof = False
        self._unconfirmed = ""  # why the referee last refused an example
        self._sizes_used: dict[str, int] = {}  # by the dialogues that have the locutions
        self._holds_in: Instance | None = None  # the instance that the user chose
        self._whole: list[dict[str, int]] = []  # the sizes at which a search met no bound
        self._doubts: dict[Instance | None, str] = {}

    @property
    def conditions(self) -> list[x.Expr]:
        """What it reads, besides the guards."""
        own = [self.claim.condition, self.claim.premise or x.TRUE] if self.claim else []
        return own + [self.program.rules.may_stop] * self._needs_moves

    @property
    def settled(self) -> bool:
        """A known violation settles nothing while there may be another."""
        if self._holds_in:
            return True
        if self.found and self.found.known:
            everything = self.name == "terminates" and self.excused == frozenset(self.program.rules.locutions)
            return everything or bool(self.proof)
        return bool(self.found or (self.proof and (self.arose or self.never_arises)))

    @property
    def can_be_proved(self) -> bool:
        """After a known loop, it remains to prove that no other locution can recur for ever."""
        return not self.found or (self.name == "terminates" and self.found.known and not self.proof)

    @property
    def improvable(self) -> bool:
        """More agents or claims may allow a shorter dialogue."""
        return bool(self.found and len(self.found.trace or ()) > 1 and self.found.loop_start is None)

    @property
    def _needs_moves(self) -> bool:
        """Whether it holds only if there are enough legal moves, and not only if there are few enough."""
        if self.claim:
            return self.claim.kind in ("eventually", "leads to")
        return self.name in ("no-deadlock", "can-finish")

    def search(self, decider: Decider[Any]) -> None:
        space, claim, instance = decider.space, self.claim, decider.instance
        if not space.start:
            self.doubt = self.doubt if self.searched else "no setting that was tried meets the requirements"
            return
        if not self.proof:
            self.way = space.way
        if claim and claim.premise and not self.arose:
            always = claim.kind == "always"
            self.arose = decider.arises(claim.premise) if always else Response(decider, claim).is_triggered()
            self._looked |= not space.cut_short
        if self.proof:
            return
        answer = self._usable(decider) if self.name == "every-move-usable" else self._decide(decider)
        if answer.example or (self.found and not self.found.known):
            return
        if space.cut_short:
            self.doubt = self.doubt if self.searched else space.cut_short
            return
        self.searched.append(instance)
        self._doubts = {at: why for at, why in self._doubts.items() if not (at and instance.covers(at))}
        self._doubts |= {instance: answer.doubt} if answer.doubt else {}
        self.doubt = next(iter(self._doubts.values()), None)
        if self.name == "terminates" and not (self.found or self.tried_proof or space.leaving(ALL)):
            self._measure(decider)
        if not (instance.asked or answer.doubt or None in self._doubts) and decider.is_whole:
            self._conclude_if_exhaustive(decider)

    def offer(self, example: Example, instance: Instance, way: str, known: bool = False) -> bool:
        """Says whether the referee confirms an example, and keeps it if it is the best so far."""
        old = self.found
        if old and not old.known and len(old.trace or ()) <= len(example.moves):
            return True
        try:
            replay = Replay(self.program, instance, example, self.claim)
        except Unconfirmed as error:
            self._unconfirmed = f"a dialogue was found, but could not be replayed: {error}"
            return False
        self.way = way
        if example.kind == "usable":
            self._note_usable([name for name, _ in example.moves], instance)
            return True
        witness = example.kind == "true"
        self.found = self._finding(
            "holds" if witness else "violated",
            _told(example, replay, self.claim, instance),
            instance,
            trace=replay.trace,
            loop_start=replay.loop_start,
            endless=replay.endless,
            shortest=example.shortest and len(replay.trace) <= len(example.moves),
            setting=replay.setting,
            steps=replay.steps,
            state=replay.state(),
            known=known,
            witnessed=witness,
        )
        return True

    def holds_in(self, instance: Instance) -> None:
        self._holds_in, self.doubt = instance, None

    def prove(self, explanation: str, way: str | None, vocabulary: Vocabulary) -> None:
        limits = assumptions.limits_set_aside(vocabulary) if self._needs_moves else ""
        self.proof, self.way = f"{explanation} {limits}".strip(), way

    def refute(self, where: str, way: str | None, instance: Instance | None = None) -> None:
        """There is no witness. `where` goes on from a sentence that says so."""
        known = self.name == "every-move-usable" and set(self.unused) <= (self.excused or set())
        self.found = self._finding("violated", f"{self._lacking}{where}.", instance, known=known)
        self.found.way, self.doubt = way, None
        self.proof = self.found.explanation

    def finding(self, cut_short: str | None) -> Finding:
        """`cut_short` is why the work on it was given up, if it was."""
        if self.found:
            return self._with_others(self.found, cut_short)
        if self.proof:
            finding = self._finding("proved", self.proof, None)
        elif self._holds_in:
            finding = self._finding("holds", f"With {in_words(self._holds_in.sizes)}.", self._holds_in)
        else:
            return self._unknown(cut_short)
        if self.longest:
            finding.longest, finding.sizes = self.longest[0], self.longest[1].sizes
            finding.bounds = self.longest[1].bounds if not self.proof else {}
            at = f"With {in_words(finding.sizes)}, the" if self.proof else "The"
            longest = "longest dialogue" + " within the search's bounds" * bool(self.longest[1].bounds)
            finding.explanation += f" {at} {longest} has {counted(finding.longest, 'move')}."
        if not self.arose and (self.never_arises or self._looked):
            where = "" if self.never_arises else " at the sizes searched"
            finding.explanation += f" But it holds vacuously: its premise never arises{where}."
            finding.vacuous = True
        return finding

    @property
    def _lacking(self) -> str:
        return "It never happens" if self.claim else f"No dialogue has {listed(self.unused)}"

    def _unknown(self, cut_short: str | None) -> Finding:
        if self.wants_witness:
            why = "no example was found"
        else:
            why = "no proof was found" if self.tried_proof or not self.searched else "no proof was tried"
        # Where a proof was tried, that some dialogues pass the search's bounds goes without saying.
        doubt = None if self.tried_proof and self.searched and None not in self._doubts else self.doubt
        reason = cut_short or doubt or why
        said = [_sentence(reason)]
        if self.searched and self.wants_witness:
            lacking = "it did not happen" if self.claim else f"no dialogue had {listed(self.unused)}"
            said.append(f"In a search with {_largest(self.searched)}, {lacking}.")
        elif self.searched:
            said.append(f"A search found no violation with {_largest(self.searched)}.")
        return self._finding("unknown", " ".join(said), next(reversed(self.searched), None), reason=reason)

    def _with_others(self, found: Finding, cut_short: str | None) -> Finding:
        """A known violation, with what is known of any that it does not cover."""
        if not found.known or self.settled:
            return found
        if doubt := cut_short or self.doubt:
            explanation = f"Whether there is another violation is unknown: {doubt}. {found.explanation}"
            return replace(found, explanation=explanation, unsettled=True)
        searched = f"A search found no other with {_largest(self.searched)}. " if self.searched else ""
        return replace(found, explanation=searched + found.explanation)

    def _decide(self, decider: Decider[Any]) -> Answer:
        answer = self._answer(decider, self.excused)
        example, known = answer.example, False
        if self.excused is not None and not example and not self.found:
            example = self._answer(decider, None).example
            # If the first search was in doubt, this one may confirm a violation that is not covered.
            known = not answer.doubt or self._is_covered(example)
        if example:
            example.shortest &= not decider.space.cut_short
            if not self.offer(example, decider.instance, decider.space.way, known):
                self.doubt = self._doubts[None] = self._unconfirmed
        return answer

    def _is_covered(self, example: Example | None) -> bool:
        if example is None:
            return False
        telling = example.moves[-1:] if example.loop_start is None else example.moves[example.loop_start :]
        allowed = self.program.rules.silent.union(self.excused or ())
        return bool(telling) and all(name in allowed for name, _ in telling)

    def _conclude_if_exhaustive(self, decider: Decider[Any]) -> None:
        instance = decider.instance
        self._whole.append(instance.sizes)

        def was_searched(sizes: dict[str, int]) -> bool:
            return any(all(whole.get(name, n) == n for name, n in sizes.items()) for whole in self._whole)

        if all(map(was_searched, cutoff.smaller_sizes(instance))) and cutoff.is_large_enough(
            decider.space, self.claim
        ):
            scope = assumptions.scope(instance.vocabulary)
            if self.wants_witness:
                self.refute(f", {scope}", decider.space.way)
                return
            how = f"Every state was searched with {in_words(instance.sizes)}, and larger sizes add none."
            self.prove(f"{_sentence(scope)} {how}", decider.space.way, instance.vocabulary)
            self.never_arises = not self.arose

    def _answer(self, decider: Decider[Any], excused: frozenset[str] | None) -> Answer:
        if self.name in OF_AGENTS:
            return decider.producible()
        if not self.claim:
            built_in = {"terminates": decider.terminates, "no-deadlock": decider.no_deadlock}
            return built_in.get(self.name, decider.can_finish)(excused)
        if self.claim.kind == "sometimes":
            return decider.witness(self.claim.condition)
        if self.claim.kind == "always":
            return decider.always(self.claim.condition, excused)
        return Response(decider, self.claim).decide(excused)

    def _usable(self, decider: Decider[Any]) -> Answer:
        unused = decider.unused()
        self._note_usable([name for name in self.unused if name not in unused], decider.instance)
        return Answer()

    def _note_usable(self, names: list[str], instance: Instance) -> None:
        self.unused = [name for name in self.unused if name not in names]
        for name, size in instance.sizes.items() if names else ():
            self._sizes_used[name] = max(size, self._sizes_used.get(name, 0))
        if not self.unused:
            sizes = self._sizes_used or instance.sizes
            said = f"Each locution is legal somewhere with {in_words(sizes)}."
            self.found = self._finding("holds", said, instance, witnessed=True)
            self.found.sizes = sizes

    def _measure(self, decider: Decider[Any]) -> None:
        space = decider.space
        small = space.count(space.reachable) <= _SMALL
        if small and not (space.instance.lacks_settings or self.program.rules.silent):
            with suppress(Spent), space.budget.share(0.5, 2):
                self.longest = space.longest(), space.instance

    def _finding(self, verdict: Any, explanation: str, instance: Instance | None, **more: Any) -> Finding:
        where: dict[str, Any] = {"sizes": instance.sizes, "bounds": instance.bounds} if instance else {}
        return Finding(
            name=self.name,
            verdict=verdict,
            says=self.says,
            explanation=explanation,
            way=self.way,
            **where,
            **more,
        )


def _told(example: Example, replay: Replay, claim: Property | None, instance: Instance) -> str:
    after = "after this" if example.moves else "at the start"
    whom = f" for {said}" if (said := replay.whom()) else ""
    unmet = f", with {claim.goal} still false{whom}" if claim else ""
    never = "cannot be sure to" if replay.reliably else "can never"
    no_move = "no agent can come to move" if instance.rules.silent else f"no move is {replay.reliably}legal"
    part = replay.false_part() if example.kind == "false" else ""
    otherwise = (
        ", with other values each time" if example.repeats else ", in ever new states"
    ) * replay.endless
    what = {
        "true": f"it is so {after}",
        "false": f"{part or 'it'} is false{whom} {after}",
        "stuck": f"{after}, {no_move}, and the dialogue may not stop{unmet}",
        "doomed": f"{after}, the dialogue {never} reach a point where it may stop",
        "stops": f"the dialogue may stop {after}{unmet}",
        "loops": f"this can go on for ever{otherwise}{unmet}",
        "mute": f"{after}, {replay.wanted()} is legal, but no mechanism can come to make that move",
    }[example.kind]
    owed = replay.owed() if example.kind in ("stuck", "doomed") else ""
    limits = assumptions.limits_set_aside(instance.vocabulary) if replay.endless and example.repeats else ""
    return f"With {in_words(instance.sizes)}, {what}. {owed or limits}".strip()


def _largest(instances: list[Instance]) -> str:
    """The sizes that no other of them exceeds."""
    tops: list[Instance] = []
    for one in instances:
        if not any(top.covers(one) for top in tops):
            tops = [*(top for top in tops if not one.covers(top)), one]
    return ", or ".join(dict.fromkeys(in_words(each.sizes) for each in tops))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
