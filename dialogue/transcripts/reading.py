"""The options on how to read transcripts."""

from msgspec import Struct, field

from dialogue.core.errors import DialogueError
from dialogue.core.names import field_key, listed
from dialogue.formats import registry
from dialogue.messages.reader import DIALECTS
from dialogue.transcripts.dates import require_format
from dialogue.transcripts.mapping import Translation


class Reading(Struct):
    """What is left as None is found from each file."""

    format: str | None = None
    encoding: str | None = None
    translation: Translation = field(default_factory=Translation)
    dialect: str | None = None  # of ACL or KQML
    time_format: str | None = None  # one of `dates.FORMATS`, or a pattern for `strptime`

    def __post_init__(self) -> None:
        self.format = self.format and registry.named(self.format).name
        require_encoding(self.encoding)
        require_format(self.time_format)
        if self.dialect not in (None, *DIALECTS):
            raise DialogueError(f"there is no dialect {self.dialect}; there are {listed(DIALECTS, 'and')}")

    def heeds(self, path: str) -> bool:
        """Whether the user has not said to ignore this field."""
        return ("", field_key(path)) not in self.translation.ignore


def require_encoding(name: str | None) -> None:
    try:
        "text".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise DialogueError(f"there is no text encoding called {name}; try cp1251 or shift_jis") from None
