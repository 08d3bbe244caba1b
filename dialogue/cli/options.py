"""The options that several commands share, and what they mean."""

import json
import sys
from collections.abc import Callable, Iterable
from functools import reduce, wraps
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
from click import Choice, FloatRange, IntRange, argument, get_current_context, option

from dialogue.api import Protocol
from dialogue.core.errors import DialogueError
from dialogue.formats import registry
from dialogue.messages.reader import DIALECTS
from dialogue.referee.setting import Predicate, Setting
from dialogue.transcripts import dates
from dialogue.transcripts.facts import read_facts
from dialogue.transcripts.mapping import Translation
from dialogue.transcripts.reading import Reading, require_encoding

Command = Callable[..., None]
Many = tuple[str, ...]


def many(name: str, metavar: str, help: str) -> Callable[[Command], Command]:
    return option(name, metavar=metavar, multiple=True, help=help)


def once(name: str, **details: Any) -> Callable[[Command], Command]:
    """An option that is refused if it is repeated. Click would keep the last value in silence."""

    def only(_context: object, _option: object, values: tuple[Any, ...]) -> Any:
        if values[1:]:
            raise DialogueError(f"{name} can be given only once")
        return values[0] if values else None

    return option(name, multiple=True, callback=only, **details)


def flag(name: str, help: str) -> Callable[[Command], Command]:
    return option(name, is_flag=True, help=help)


FORMATS = Choice(list(registry.FORMATS), case_sensitive=False)
protocol = argument("protocol")
as_json = flag("--json", "Print one JSON object.")
html = option("--html", metavar="FILE", type=Path, help="Also write a report to step through in a browser.")
output = option("-o", "--output", metavar="FILE", type=Path, help="Write this file, whole or not at all.")
size = many("--size", "SORT=N", "Fix the number of agents, claims or the like.")
host = many("--host", "NAME=MODULE:FUNCTION", "Supply a host predicate.")
timeout = option(
    "--timeout", metavar="S", type=FloatRange(0), default=60, help="Give up after S seconds (60)."
)
memory = option(
    "--memory", metavar="MIB", type=IntRange(1), default=2048, help="Give up past this memory (2048)."
)


def reading(command: Command) -> Command:
    """Options on how to read a transcript. The command gets them as `reading`."""

    @wraps(command)
    def run(
        map: Many,
        each: str | None,
        rename: Many,
        where: Many,
        skip: Many,
        ignore: Many,
        format: str | None,
        encoding: str | None,
        dialect: str | None,
        time_format: str | None,
        **rest: Any,
    ) -> None:
        filters = _grouped("--where", where), _grouped("--skip", skip)
        translation = Translation(named("--map", map), named("--rename", rename), *filters, ignore, each)
        how = Reading(format, encoding, translation, dialect, time_format)
        command(reading=how, **rest)

    return _with(
        run,
        many("--map", "FIELD=PATH", "Take a field from another name or a.nested.path."),
        once("--each", metavar="PATH", help="Read each item of this list as a move."),
        many("--rename", "THEIRS=OURS", "Read the log's locution THEIRS as OURS."),
        many("--where", "PATH=VALUE", "Keep only the records with this value; count the rest."),
        many("--skip", "PATH=VALUE", "Skip and count the records with this value, or with none."),
        many("--ignore", "[LOCUTION:]FIELD", "Drop a field, from all moves or one locution's."),
        option("--format", type=FORMATS, help="The input's format, if it is not recognised."),
        option(
            "--encoding",
            metavar="NAME",
            callback=_encoding,
            help="Unless it is UTF-8, UTF-16 or Windows-1252.",
        ),
        option("--dialect", type=Choice(list(DIALECTS)), help="Whose way with strings ACL or KQML has."),
        option(
            "--time-format",
            metavar="FORMAT",
            help=f"For times in doubt: {', '.join(dates.FORMATS)} or %Y%m%d.",
        ),
    )


def _encoding(_context: object, _option: object, name: str | None) -> str | None:
    require_encoding(name)
    return name


def given(command: Command) -> Command:
    """Options on how dialogues start. The command gets them as `given`: the arguments of `referee`."""

    @wraps(command)
    def run(participants: str | None, role: Many, set: Many, facts: Path | None, **rest: Any) -> None:
        arguments = {
            "participants": None if participants is None else participants.split(","),
            "roles": named("--role", role),
            "parameters": named("--set", set),
            "facts": read_facts(facts, get_current_context().params.get("encoding")) if facts else None,
        }
        command(given=arguments, **rest)

    return _with(
        run,
        option("--participants", metavar="A,B,...", help="The only agents who may take part."),
        many("--role", "ROLE=AGENT", "Name a role's agent in advance."),
        many("--set", "NAME=VALUE", "Give one of the protocol's parameters."),
        once("--facts", metavar="FILE", type=Path, help='An .apx file, or JSON: {"name": [ROW, ...]}.'),
    )


def setting(protocol: Protocol, given: dict[str, Any], host: Many = ()) -> Setting:
    return Setting(protocol.program, **given, hosts=hosts(host), without_hosts=True)


def hosts(host: Many) -> dict[str, Predicate]:
    return {name: _predicate(where) for name, where in named("--host", host).items()}


def _with(command: Command, *options: Callable[[Command], Command]) -> Command:
    return reduce(lambda decorated, add: add(decorated), reversed(options), command)


def parts(values: Many) -> Many:
    return tuple(part for value in values for part in value.split(","))


def sizes(size: Many) -> dict[str, str]:
    return named("--size", parts(size))


def say(lines: Iterable[str]) -> None:
    print("\n".join(lines), flush=True)


def say_json(data: Any) -> None:
    try:
        text = msgspec.json.encode(data).decode()
    except UnicodeError:  # half of a surrogate pair, which only an escape can carry
        text = json.dumps(data, default=msgspec.structs.asdict)
    print(text, flush=True)


def _grouped(option: str, pairs: Many) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise DialogueError(f"{option} takes NAME=VALUE, not {pair!r}")
        found.setdefault(name.strip(), []).append(value.strip())
    return found


def named(option: str, pairs: Many) -> dict[str, str]:
    grouped = _grouped(option, pairs)
    for name, values in grouped.items():
        if len(values) > 1 or not values[0]:
            raise DialogueError(f"{option} needs exactly one value for {name}")
    return {name: values[0] for name, values in grouped.items()}


def _predicate(where: str) -> Predicate:
    sys.path.append(".")
    try:
        predicate: Predicate = resolve_name(where)
    except Exception as error:
        raise DialogueError(f"--host cannot load {where}: {type(error).__name__}: {error}") from None
    return predicate
