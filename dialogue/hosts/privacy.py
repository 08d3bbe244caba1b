"""What every host asks before it starts a conversation. One that was stored opens whatever its spec."""

from weakref import WeakSet

from dialogue.api import Protocol
from dialogue.core.errors import DialogueError
from dialogue.language.linting.leaks import leaks

_cleared: WeakSet[Protocol] = WeakSet()


def require_no_leaks(protocol: Protocol) -> None:
    if protocol in _cleared:
        return
    if found := leaks(protocol.rules):
        lines = [
            f"{protocol.name} cannot be hosted, since it would show what it keeps private:",
            *(f"- {leak.cause}" for leak in found),
            "Change who sees these, with `seen by`. Or, where that is meant, add its line to the spec:",
            *(leak.line for leak in found),
        ]
        raise DialogueError("\n".join(lines))
    _cleared.add(protocol)
