"""Conversations are independent, so several processes can each judge a share of them."""

from typing import NamedTuple
from zlib import crc32

from dialogue.checking.findings import Finding

Placed = tuple[tuple[int, ...], Finding]
"""A finding, after a key that puts those of all shares in the order of the log."""


def share_of(conversation: str | None, shares: int) -> int:
    """The same in every process, as Python's own hash is not."""
    return crc32((conversation or "").encode(errors="surrogatepass")) % shares


class Share(NamedTuple):
    number: int = 0
    of: int = 1

    @property
    def is_first(self) -> bool:
        """Every process sees every record. What belongs to no conversation is the first one's to report."""
        return self.number == 0

    def has(self, conversation: str | None) -> bool:
        return self.of == 1 or share_of(conversation, self.of) == self.number
