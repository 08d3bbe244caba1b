"""Starts durable conversations, and lets in those who hold their tokens.

The journal is the truth, and memory only a cache of it. A writer that is behind finds its entry's place
taken, catches up, and judges again; so any number of servers can share one database.
"""

import re
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from hashlib import sha256
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from dialogue.api import Protocol, load, protocols
from dialogue.core.errors import DialogueError
from dialogue.core.names import fold, listed
from dialogue.core.notation import excerpt
from dialogue.core.options import option
from dialogue.hosts.conversation import Clock, Conversation, require_roles
from dialogue.hosts.limits import Limits
from dialogue.hosts.privacy import require_no_leaks
from dialogue.hosts.service.journal import Journal, Opening, Overtaken
from dialogue.language.compiler import compile_sources
from dialogue.referee.setting import Predicate
from dialogue.referee.state.arguments import by_name, read_participants

T = TypeVar("T")
_CACHE = 32_000_000  # in the units of `_size`, each of which takes a few bytes


class Unknown(DialogueError):
    pass


class Forbidden(DialogueError):
    pass


class Access(NamedTuple):
    """What a token gives its holder."""

    conversation: Conversation
    agent: str | None  # None is the host, who sees everything and says nothing


class _Cached(NamedTuple):
    conversation: Conversation
    token_holders: dict[str, str | None]
    opening: int  # its characters


class StoredConversations:
    """The conversations in one journal."""

    def __init__(
        self,
        journal: Journal,
        named: Iterable[Protocol] = (),
        *,
        hosts: Mapping[str, Predicate] | None = None,
        clock: Clock = time.time,
        limits: Limits = Limits(),
    ) -> None:
        self.journal, self.clock, self.limits = journal, clock, limits
        self.hosts = {fold(name): predicate for name, predicate in (hosts or {}).items()}
        self._named: dict[str, Protocol] = {}
        for protocol in named:
            if self._named.setdefault(fold(protocol.name), protocol) is not protocol:
                raise DialogueError(f"two of the protocols are called {protocol.name}")
            if lacking := [name for name in protocol.rules.hosts if fold(name) not in self.hosts]:
                names = listed(lacking, "and")
                raise DialogueError(f"{protocol.name} needs {option('host')} for {names}")
        self._digest = lru_cache(None)(lambda protocol: journal.keep_spec(protocol.sources))
        self._stored_protocol = lru_cache(64)(lambda digest: Protocol(compile_sources(journal.spec(digest))))
        self._lock = Lock()
        self._cache: LRUCache[str, _Cached] = LRUCache(_CACHE, _size)

    @property
    def names(self) -> list[str]:
        return sorted({*protocols(), *self._named})

    def protocol(self, name: str) -> Protocol:
        """Only ever by name: a request cannot make the server read a file."""
        if (key := fold(name)) not in self.names:
            raise DialogueError(f"there is no protocol {excerpt(name)}, only {listed(self.names, 'and')}")
        return self._named.get(key) or load(key)

    def start(
        self,
        name: str,
        participants: list[str] | None,
        roles: Mapping[str, str],
        *,
        parameters: Mapping[str, Any] | None = None,
        facts: Mapping[str, Iterable[Any]] | None = None,
    ) -> dict[str, Any]:
        protocol = self.protocol(name)
        require_no_leaks(protocol)  # first, since no other change to the request would help
        if not (names := list(roles.values()) if participants is None else participants):
            raise DialogueError('name those who get a token, as in "participants": ["a", "b"]')
        agents = read_participants(names) or ()
        conversation = Conversation(
            protocol,
            agents,
            roles=_assign_roles(protocol, agents, roles),
            parameters=parameters,
            facts=facts,
            hosts=self._hosts_of(protocol),
            clock=self.clock,
            limits=self.limits,
        )
        tokens = {agent: secrets.token_urlsafe() for agent in (None, *agents)}
        token_holders = {_hashed(token): agent for agent, token in tokens.items()}
        opening = Opening(self._digest(protocol), conversation.snapshot(), token_holders)
        self.journal.begin(conversation.id, opening)
        self._keep_in_cache(conversation, opening)
        variables = conversation.state()["variables"]
        holders = {role: variables[role] for role in protocol.rules.roles}
        host = tokens.pop(None)
        return {
            "id": conversation.id,
            "protocol": protocol.name,
            "roles": holders,
            "tokens": tokens,
            "host_token": host,
        }

    def authorize(self, id: str, token: str) -> Access:
        with self._lock:
            cached = self._cache.get(id)
        cached = cached or self._load(id)
        if (key := _hashed(token)) not in cached.token_holders:
            raise Forbidden("this is no token of this conversation")
        return Access(cached.conversation, cached.token_holders[key])

    def change(self, conversation: Conversation, act: Callable[[], T]) -> T:
        """An act that wrote its entry was up to date. One that wrote none must look whether it was."""
        with conversation.lock:
            while True:
                known = len(conversation.entries)
                try:
                    result = act()
                except Overtaken:
                    self._catch_up(conversation)
                    continue
                if len(conversation.entries) > known or not self._catch_up(conversation):
                    self._update_size(conversation.id)
                    return result

    def refresh(self, conversation: Conversation) -> None:
        """Before a read: takes in what other servers wrote, and the deadlines that have passed."""
        self.change(conversation, conversation.tick)

    def _catch_up(self, conversation: Conversation) -> bool:
        entries = self.journal.entries(conversation.id, len(conversation.entries))
        conversation.replay(entries)
        return bool(entries)

    def _load(self, id: str) -> _Cached:
        if not (opening := self.journal.opening(id) if re.fullmatch("[0-9a-f]{32}", id) else None):
            raise Unknown("there is no such conversation")
        protocol = self._stored_protocol(opening.spec)
        conversation = Conversation.restore(
            protocol, opening.snapshot, hosts=self._hosts_of(protocol), clock=self.clock, limits=self.limits
        )
        self._catch_up(conversation)
        return self._keep_in_cache(conversation, opening)

    def _keep_in_cache(self, conversation: Conversation, opening: Opening) -> _Cached:
        conversation.journal = partial(self.journal.append, conversation.id)
        with self._lock:
            return self._cache.setdefault(
                conversation.id, _Cached(conversation, opening.token_holders, len(str(opening)))
            )

    def _update_size(self, id: str) -> None:
        """The cache measures an item only when it is put in."""
        with self._lock:
            if cached := self._cache.get(id):
                self._cache[id] = cached

    def _hosts_of(self, protocol: Protocol) -> dict[str, Predicate]:
        return {name: self.hosts.get(fold(name), _not_supplied) for name in protocol.rules.hosts}


def _assign_roles(protocol: Protocol, agents: tuple[str, ...], roles: Mapping[str, str]) -> dict[str, str]:
    """No role goes to whoever is quickest. Where one may bring secrets, none goes by position either."""
    names = protocol.rules.roles
    if roles or protocol.rules.has_secrets:
        holders = by_name("role", roles, names)
    else:
        holders = dict(zip(names, agents, strict=False))
    require_roles(protocol, holders)
    return holders


def _hashed(token: str) -> str:
    """A token is 256 random bits, so it needs no salt and no slow hash."""
    return sha256(token.encode()).hexdigest()


def _size(cached: _Cached) -> int:
    conversation = cached.conversation
    parts = len(conversation.entries) + len(conversation.log.events)
    return min(2_000 + cached.opening + conversation.size + 100 * parts, _CACHE // 4)


def _not_supplied(*_: Any) -> bool:
    raise DialogueError("this server was started without it")
