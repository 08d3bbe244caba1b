"""Conversations are independent, so several judges can each take a share of them, and add up their totals."""

from collections import Counter
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from dialogue.transcripts.findings import Finding, Report

Placed = tuple[tuple[int, ...], Finding]
"""A finding, after a key that puts those of all shares in the order of the log."""


def share_of(conversation: str | None, shares: int) -> int:
    """The same in every process, as Python's own hash is not."""
    return crc32((conversation or "").encode(errors="surrogatepass")) % shares


class Share(NamedTuple):
    number: int = 0
    of: int = 1

    def has(self, conversation: str | None) -> bool:
        return self.of == 1 or share_of(conversation, self.of) == self.number


class Remark(Struct):
    """Something for the summary to say once: where it first applies, and how often."""

    place: tuple[int, int]  # the file's order, and the move's number
    text: str
    count: int = 1


class Tally(Struct):
    """What judging adds up. What reading does, such as the number of moves, is not among it."""

    report: Report
    share: Share = Share()
    ignored: dict[str, Counter[tuple[str, str]]] = {}  # by protocol: locutions, and fields that they lack
    refused: dict[str, set[tuple[str, str]]] = {}
    shared_ids: set[str] = set()
    remarks: dict[str, Remark] = {}  # by topic
    untimed: set[int] = set()  # the order of each file in which a rule lacked a time
    not_moves: int = 0  # records that had been counted as moves

    def remark(self, topic: str, remark: Remark) -> None:
        if earlier := self.remarks.get(topic):
            first = min(earlier, remark, key=lambda each: each.place)
            remark = Remark(first.place, first.text, earlier.count + remark.count)
        self.remarks[topic] = remark

    def lack(self, rule: str, what: str) -> None:
        """A lack of times may be harmless, so it never hides another."""
        if self.report.lacking.get(rule, "time") == "time":
            self.report.lacking[rule] = what

    def add(self, other: "Tally") -> None:
        ours, theirs = self.report, other.report
        ours.conversations += theirs.conversations
        for rule, what in theirs.lacking.items():
            self.lack(rule, what)
        for name in ("outcomes", "by_rule", "protocols"):
            (counts := Counter(getattr(ours, name))).update(getattr(theirs, name))
            setattr(ours, name, dict(counts))
        ours.not_checked += theirs.not_checked
        for protocol, ignored in other.ignored.items():
            self.ignored.setdefault(protocol, Counter()).update(ignored)
        for protocol, refused in other.refused.items():
            self.refused.setdefault(protocol, set()).update(refused)
        self.shared_ids |= other.shared_ids
        for topic, remark in other.remarks.items():
            self.remark(topic, remark)
        self.untimed |= other.untimed
        self.not_moves += other.not_moves

    def settle(self, files: list[str]) -> None:
        """Puts the totals in an order that does not depend on who counted what."""
        report = self.report
        for name in ("outcomes", "by_rule", "protocols", "lacking"):
            setattr(report, name, dict(sorted(getattr(report, name).items())))
        report.unchecked = list(report.lacking)
        places = {name: n for n, name in reversed(list(enumerate(files)))}
        # A silence shows only when its log ends.
        if any(each.silent for each in report.violations):
            report.violations.sort(key=lambda each: (places[each.file], each.move))
        report.unreadable.sort(key=lambda each: (places.get(each.file, len(files)), each.line or 0))
        lacking = sorted((e for e in report.not_checked if e.moves), key=lambda e: (places[e.file], e.move))
        first = {each.protocol: each for each in reversed(lacking)}
        for each in (each for each in lacking if each is not first[each.protocol]):
            first[each.protocol].moves += each.moves
        report.not_checked = [each for each in lacking if each is first[each.protocol]]
