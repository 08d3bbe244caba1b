"""The `dialogue` command: one thin module for each of its commands."""

import io
import os
import sys
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import click

from dialogue import __version__
from dialogue.cli import (
    check,
    compare,
    convert,
    draw,
    export,
    import_,
    lint,
    list_,
    logic,
    mcp,
    play,
    serve,
    show,
    simulate,
    solve,
    test,
    verify,
)
from dialogue.cli.leaving import leave
from dialogue.core.errors import DialogueError
from dialogue.core.options import Spelling


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Click would exit with 1, which here means a finding. These are the shell's codes."""
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            _stop(130, "interrupted")
        except BrokenPipeError:
            _stop(141)


app = _Commands(
    help="A referee and verifier for formal dialogue games.\n\nExample: dialogue check fatio debate.txt",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(__version__, prog_name="dialogue", message="%(prog)s %(version)s")(app)
for module in (
    check,
    verify,
    solve,
    compare,
    simulate,
    play,
    list_,
    show,
    draw,
    lint,
    test,
    convert,
    import_,
    export,
    serve,
    mcp,
):
    app.command(module.__name__.rpartition(".")[2].rstrip("_"))(module.run)
app.add_command(logic.group)


def main() -> None:
    Spelling.as_flags = True
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a file or a pipe gets UTF-8, whatever the locale
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        app(prog_name="dialogue")
    except DialogueError as error:
        with suppress(OSError):
            sys.stdout.flush()
        _stop(2, str(error))
    except RecursionError:
        _stop(2, "a value in the input is nested too deeply to handle")
    except UnicodeEncodeError as error:  # an argument in another encoding, or JSON's escape for half a pair
        _stop(2, f"the input has {error.object[error.start]!a}, which is not a character")
    except MemoryError as error:
        error.__traceback__ = error.__context__ = None  # its frames hold the memory
        _stop(2, "the memory ran out: the input is too large for this machine")
    except OSError as error:
        _stop(2, f"{error.filename or 'cannot write the output'}: {error.strerror}")
    except Exception:  # Python would exit with 1, which here means a finding
        _stop(70, f"{traceback.format_exc()}This is a fault in dialogue itself, and no verdict.")


def _stop(code: int, cause: str = "") -> NoReturn:
    with suppress(OSError):
        print(cause, end="\n" if cause else "", file=sys.stderr, flush=True)
    for stream in 1, 2:  # or the exit would try, and fail, to flush once more
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    leave(code)
