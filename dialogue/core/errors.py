"""The errors that a user's input can cause. Anything else is a bug."""

from collections.abc import Iterator
from contextlib import contextmanager


class DialogueError(Exception):
    """Unusable input: a spec, a transcript, a snapshot or an argument. The text says why."""


class BadValue(ValueError):
    """A value that is not of its type. The text completes "<the field> ..."."""


class AmbiguousValue(BadValue):
    """One that can be read in more than one way. In a log, that is the file's fault and not the speaker's."""


class MissingExtra(DialogueError, ImportError):
    """A program that tries an import and falls back expects an ImportError."""


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Goes around the imports of what only an optional extra installs."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra(
            f"this needs the extra {name} ({error}): pip install '.[{name}]' in a clone"
        ) from None
