import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.names import counted, fold, is_declared, listed
from dialogue.core.notation import printable, write_json
from dialogue.formats import papers
from dialogue.referee.state.legal_moves import LegalMove
from dialogue.referee.verdict import Status
from dialogue.report import findings, trace
from dialogue.report.files import require_own_file

if TYPE_CHECKING:
    from dialogue.agents.table import Table

_HELP = "Type a move or its number, or: pass, moves, stores, undo, save FILE, help, quit."
_LISTED = 20


@o.protocol
@option("--as", "seats", metavar="AGENT", multiple=True, help="Your seat: a name or a role. Without it, all.")
@o.size
@option("--seed", metavar="S", type=int, default=0, help="For the random players in the other seats (0).")
@o.flag("--solver", "The other side plays to win, where it can.")
@o.given
@o.host
def run(
    protocol: str, seats: o.Many, size: o.Many, seed: int, solver: bool, given: dict[str, Any], host: o.Many
) -> None:
    """Play a protocol at the terminal.

    \b
    Examples:
      dialogue play fatio --as a
      dialogue play haggle --as buyer
      dialogue play lorenzen --as opponent --solver --set "thesis=(implies p p)"
    """
    from dialogue.agents.table import Table

    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` line editing and a history)
    loaded = api.load(protocol)
    table = Table(
        loaded.program, given | {"hosts": o.hosts(host)}, o.parts(seats), o.sizes(size), seed, solver
    )
    _Game(table, saving.inputs(loaded)).play()


class _Game:
    def __init__(self, table: "Table", inputs: list[Any]) -> None:
        self.table, self.rules, self.inputs = table, table.program.rules, inputs
        self.options: list[LegalMove] = []
        self.told = 0

    def play(self) -> None:
        table = self.table
        seats = f"You speak for {listed(table.seats, 'and') if table.seats else 'everyone'}"
        how = "to win" if table.expert else "at random"
        others = f"; {listed(table.others, 'and')} will play {how}" if table.others else ""
        o.say([printable(f"{self.rules.name}. {seats}{others}."), _HELP])
        table.others_move()
        o.say(self._position())
        with suppress(EOFError):
            while self._turn():
                pass
        o.say([f"{counted(len(self._seen()), 'move')}; the dialogue is {self._status()}."])

    def _turn(self) -> bool:
        """Ctrl-C only gives up the line, and Ctrl-D within one too, so that a slip loses no game."""
        with suppress(KeyboardInterrupt):
            if (line := _ask("> ")).lower() in ("quit", "exit", "q"):
                return False
            try:
                with suppress(EOFError):
                    o.say(list(self._answer(line)))
            except (DialogueError, BadValue, OSError) as error:
                o.say([printable(f"That line {error}." if isinstance(error, BadValue) else str(error))])
        return True

    def _seen(self) -> list[dict[str, Any]]:
        return [each.move for each in self.table.said if each.is_seen]

    def _answer(self, line: str) -> Iterator[str]:
        table, (word, _, rest) = self.table, line.partition(" ")
        match word.lower():
            case "" | "help" | "?":
                yield _HELP
            case "moves":
                yield from self._position(len(self.options))
            case "stores":
                yield from self._stores()
            case "pass" if not rest:
                table.others_move(passed=True)
                yield from ["You see no move."] * (self.told == len(self._seen()))
                yield from self._position()
            case "undo":
                yield "Your last move is taken back." if table.undo() else "You have made no move yet."
                self.told = len(self._seen())
                yield from self._position()
            case "save" if not rest.startswith("("):
                name = rest.strip().strip("\"'")
                yield self._save(Path(name).expanduser()) if name else "Name a file, as in `save game.txt`."
            case _:
                verdict = table.submit(
                    self._picked(int(line)) if line.isdecimal() and len(line) < 9 else self._typed(line)
                )
                if verdict.rule:
                    yield from (f"That breaks {verdict.rule}.", verdict.reason)
                if verdict.ok:
                    table.others_move()
                    yield from self._position()

    def _position(self, most: int = _LISTED) -> Iterator[str]:
        table = self.table
        for number, move in enumerate(self._seen()[self.told :], self.told + 1):
            yield f"move {number}: {findings.move(move, self.rules)}"
        self.told, self.options = len(self._seen()), table.legal_moves()
        yield from dict.fromkeys(
            each["message"] for seat in table.viewers for each in table.referee.obligations(seat)
        )
        yield from (f"  {n:>2}  {move}" for n, move in enumerate(self.options[:most], 1))
        if len(self.options) > most:
            yield f"      and {len(self.options) - most:,} more; `moves` lists them all"
        elif not self.options:
            yield f"You have no move, and the dialogue is {self._status()}."

    def _status(self) -> str:
        referee = self.table.referee
        return (
            f"{referee.status} ({referee.outcome})"
            if referee.outcome and referee.status != Status.UNFINISHED
            else str(referee.status)
        )

    def _stores(self) -> Iterator[str]:
        referee, lines = self.table.referee, dict[str, None]()
        for seat in self.table.viewers:
            stores = {
                name: sorted(referee.store(name, seat), key=repr)
                for name in self.rules.stores
                if is_declared(name)
            }
            lines |= dict.fromkeys(
                trace.contents({name: list(map(list, rows)) for name, rows in stores.items()})
            )
            lines |= {
                f"{name} = {write_json(value)}": None for name, value in referee.variables(seat).items()
            }
        yield from lines or ["Nothing is stored."]

    def _picked(self, number: int) -> dict[str, Any]:
        if not 1 <= number <= len(self.options):
            raise DialogueError(f"There is no move {number} to pick.")
        move: dict[str, Any] = dict(self.options[number - 1])
        for name, hole in self.options[number - 1].holes.items():
            if len(hole.get("among", ())) == 1 and "optional" not in hole:
                move[name] = hole["among"][0]
            else:
                move[name] = "" if name == "id" else _ask(f"  {hole.written(name)}: ")
        return {name: value for name, value in move.items() if value != ""}

    def _typed(self, line: str) -> dict[str, Any]:
        if "(" not in line:
            raise DialogueError(_HELP)
        name, arguments = papers.parse(line)
        return papers.named(name, arguments, self.table.program.form.locutions.get(fold(name)))

    def _save(self, path: Path) -> str:
        """Only what the person has seen, until the dialogue is over."""
        require_own_file(path, saving.format_of(path), self.inputs)
        over = self.table.referee.status == Status.OVER
        moves = [each.move for each in self.table.said if each.is_seen or over]
        if not moves:
            return "There is no move to save yet."
        if path.exists() and _ask(f"  {printable(str(path))} exists. Overwrite it? (y/n) ").lower() not in (
            "y",
            "yes",
        ):
            return "Nothing was saved."
        saving.save(path, moves, self.rules)
        return printable(f"Saved {counted(len(moves), 'move')} in {path}.")


def _ask(prompt: str) -> str:
    """Echoes what comes from a pipe, so that the output reads the same as at a terminal."""
    try:
        line = input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        o.say([""])
        raise
    if not sys.stdin.isatty():
        o.say([printable(line)])
    return line
