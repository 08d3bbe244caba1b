"""The referee between SPADE agents. An illegal message is not delivered."""

import logging
from asyncio import Task
from collections.abc import Callable
from functools import partial
from itertools import chain, count
from typing import Any, Unpack, cast
from weakref import WeakKeyDictionary, WeakValueDictionary

from dialogue import api
from dialogue.core.errors import BadValue, DialogueError, extra
from dialogue.core.names import fold
from dialogue.hosts import Conversation, Conversations
from dialogue.hosts.conversation import ProtocolLike
from dialogue.hosts.privacy import require_no_leaks
from dialogue.messages import Record, record_of
from dialogue.referee.setting import SettingArguments, check_keywords
from dialogue.referee.verdict import LEGAL, Verdict

with extra("spade"):
    from spade.agent import Agent
    from spade.message import Message

_log = logging.getLogger("dialogue")


def _warn(message: Message, verdict: Verdict) -> None:
    _log.warning(
        "%s's message to %s breaks %s: %s", message.sender, message.to, verdict.rule, verdict.message
    )


class Platform:
    """The conversations of the agents that share it. Without `protocol`, each follows the one it names."""

    def __init__(
        self,
        protocol: ProtocolLike | None = None,
        *,
        on_violation: Callable[[Message, Verdict], object] = _warn,
        conversations: Conversations | None = None,
        **setting: Unpack[SettingArguments],
    ) -> None:
        check_keywords(Platform, setting)
        self._protocol = protocol if isinstance(protocol, api.Protocol | None) else api.load(protocol)
        if self._protocol:
            require_no_leaks(self._protocol)
        self._on_violation, self._setting = on_violation, setting
        self.conversations = conversations or Conversations()
        self.members: set[str] = set()
        # Both last only as long as `conversations` keeps the conversation.
        self._labels = WeakValueDictionary[tuple[str | None, ...], Conversation]()
        self._deadlines = WeakKeyDictionary[Conversation, dict[tuple[str | None, str | None], str]]()

    def admits(self, message: Message) -> bool:
        try:
            verdict = self._judge(message, record_of(message) or {})
        except BadValue as error:
            verdict = Verdict(False, "form", f"the message {error}.")
        except DialogueError as error:
            verdict = Verdict(False, "limit", f"{error}.")
        if verdict.rule:
            self._on_violation(message, verdict)
        return verdict.ok

    def _judge(self, message: Message, record: Record) -> Verdict:
        if self._copies_deadline(record):
            record = {name: value for name, value in record.items() if name != "reply-by"}
        id = record.get("conversation") or self._thread(record)
        if id and id in self.conversations:
            verdict = self.conversations.submit(id, record)
        else:
            verdict = self._begin(message, record, id)
        if verdict.ok and id and (conversation := self.conversations.get(id)):
            self._note(conversation, record)
        return verdict

    def _thread(self, record: Record) -> str | None:
        """The conversation of a message that names none, by the labels of those before it."""
        speaker, to = record.get("speaker"), record.get("to")
        answers, label = record.get("in-reply-to"), record.get("reply-with")
        # SPADE's `make_reply` copies `reply-with`, and does not set `in-reply-to`.
        keys = [(answers, to, speaker), (answers, to), (label, to, speaker), (answers,)]
        for key in keys:
            found = self._labels.get(key)
            if found and self.conversations.get(found.id) is found and (answers or not found.ended):
                return found.id
        if answers or not label:
            return answers
        if (found := self._labels.get((label, speaker))) and not found.ended:  # one call to several agents
            return found.id
        ids = chain([label], (f"{label} ({number})" for number in count(2)))
        return next(each for each in ids if each not in self.conversations)

    def _copies_deadline(self, record: Record) -> bool:
        """An outsider's `make_reply` copies the `reply-by` that it was given, which binds nobody else."""
        if "reply-by" not in record or record.get("speaker") in self.members:
            return False
        id = record.get("conversation") or self._thread(record)
        conversation = self.conversations.get(id) if id else None
        given = self._deadlines.get(conversation, {}) if conversation else {}
        return bool(given.get((record.get("to"), record.get("speaker"))) == record["reply-by"])

    def _note(self, conversation: Conversation, record: Record) -> None:
        speaker, to = record.get("speaker"), record.get("to")
        if label := record.get("reply-with"):
            for key in (label,), (label, speaker), (label, speaker, to):
                self._labels[key] = conversation
        if "reply-by" in record:
            self._deadlines.setdefault(conversation, {})[speaker, to] = record["reply-by"]

    def _begin(self, message: Message, record: Record, id: str | None) -> Verdict:
        name = fold(record.get("protocol", ""))
        if not (protocol := self._protocol or (name in api.protocols() and api.load(name))):
            _log.warning("%s's message is not checked: it names no protocol that is known", message.sender)
            return LEGAL
        if not id:
            return Verdict(False, "form", "the message needs a thread, to say which conversation it is in.")
        roles = protocol.rules.roles if protocol.rules.has_secrets else []
        holders = dict(zip(roles, (record.get("speaker"), record.get("to")), strict=False))
        setting: SettingArguments = {"roles": cast(dict[str, str], holders), **self._setting}
        # A stray message must not begin a conversation, and give its sender the first role.
        if not (verdict := Conversation(protocol, clock=self.conversations.clock, **setting).check(record)):
            return verdict
        return self.conversations.start(protocol, id=id, **setting).submit(record)


class RefereedAgent(Agent):  # type: ignore[misc]
    def __init__(self, jid: str, password: str, *arguments: Any, platform: Platform, **options: Any) -> None:
        self.platform = platform
        super().__init__(jid, password, *arguments, **options)
        platform.members.add(self.jid.bare)

    def dispatch(self, msg: Message) -> list[Task[Any]]:
        if not self.platform.admits(msg):
            return []
        msg.make_reply = partial(_make_reply, msg)
        return list(super().dispatch(msg))

    def set_container(self, container: Any) -> None:
        super().set_container(_Outbox(container, self.platform))


def _make_reply(message: Message) -> Message:
    """SPADE's own copies all the metadata, and would give the reply the deadline that it is to meet."""
    reply = type(message).make_reply(message)
    # SPADE has no public way to remove an item of the metadata.
    metadata = reply._metadata  # noqa: SLF001
    for name in [name for name in metadata if fold(name) == "reply-by"]:
        del metadata[name]
    return reply


class _Outbox:
    """`dispatch` sees only what arrives. What is for an outsider is judged as it leaves."""

    def __init__(self, container: Any, platform: Platform) -> None:
        self._container, self._platform = container, platform

    def __getattr__(self, name: str) -> Any:
        return getattr(self._container, name)

    async def send(self, msg: Message, behaviour: Any) -> None:
        if str(msg.to).partition("/")[0] in self._platform.members or self._platform.admits(msg):
            await self._container.send(msg, behaviour)
