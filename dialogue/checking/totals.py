"""What judging counts. The totals of several shares add up to those of the whole log."""

from collections import Counter

from msgspec import Struct, field

from dialogue.checking.findings import Lack, NotChecked


class Remark(Struct):
    """Something for the summary to say once: where it first applies, and how often."""

    place: tuple[int, int]  # the file's order, and the move's number
    text: str
    count: int = 1


class Totals(Struct):
    conversations: Counter[str] = field(default_factory=Counter)  # by protocol
    outcomes: Counter[str] = field(default_factory=Counter)
    violations: Counter[str] = field(default_factory=Counter)  # by rule
    insincere: int = 0
    not_moves: int = 0  # records that had been counted as moves
    lacking: dict[str, Lack] = {}  # by the rule that could not be judged
    untimed: set[int] = set()  # the order of each file in which a rule lacked a time
    not_checked: list[NotChecked] = []
    # By protocol, locution and field: the moves with a parameter that only other locutions have.
    ignored: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    refused: set[tuple[str, str, str]] = set()  # those of them that would have changed its meaning
    shared_ids: set[str] = set()  # of conversations, in several files
    remarks: dict[str, Remark] = {}  # by topic

    def remark(self, topic: str, remark: Remark) -> None:
        if earlier := self.remarks.get(topic):
            first = min(earlier, remark, key=lambda each: each.place)
            remark = Remark(first.place, first.text, earlier.count + remark.count)
        self.remarks[topic] = remark

    def lack(self, rule: str, what: Lack) -> None:
        """A lack of times may be harmless, so it never hides another."""
        if self.lacking.get(rule, "time") == "time":
            self.lacking[rule] = what

    def add(self, other: "Totals") -> None:
        self.conversations.update(other.conversations)
        self.outcomes.update(other.outcomes)
        self.violations.update(other.violations)
        self.ignored.update(other.ignored)
        self.insincere += other.insincere
        self.not_moves += other.not_moves
        self.not_checked += other.not_checked
        self.untimed |= other.untimed
        self.refused |= other.refused
        self.shared_ids |= other.shared_ids
        for rule, what in other.lacking.items():
            self.lack(rule, what)
        for topic, remark in other.remarks.items():
            self.remark(topic, remark)
