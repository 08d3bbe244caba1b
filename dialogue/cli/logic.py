import sys
from collections.abc import Iterator
from json import dumps
from typing import Any

from click import Group, argument, option

from dialogue.cli import options as o
from dialogue.core.errors import DialogueError
from dialogue.core.files import read_whole
from dialogue.core.names import counted

_SHOWN = 20  # worlds; --json has them all

group = Group(
    "logic",
    help="Reason about belief, intention, goals and action.\n\n"
    'Example: dialogue logic valid "(implies (Does a p) p)"',
)


@group.command()
@argument("formula")
@o.many("--given", "FORMULA", "A premise, which holds at the same world.")
@o.timeout
@o.as_json
def valid(formula: str, given: o.Many, timeout: float, json: bool) -> None:
    """Decide whether a formula is valid, or show a countermodel. FORMULA may be -.

    Exits with 0 if it is valid, 1 if it is not, 2 on unusable input, and 3 if the time runs out.

    \b
    Examples:
      dialogue logic valid "(implies (Bel a p) p)"
      dialogue logic valid "(Bel a q)" --given "(Bel a p)" --given "(Bel a (implies p q))"
    """
    from dialogue import logic

    *premises, conclusion = _texts(*given, formula)
    answer = logic.entails(premises, conclusion, timeout)
    model, world = answer.countermodel, answer.world
    if json:
        found = {"world": world, "countermodel": model and model.to_json(), "reason": answer.reason}
        o.say_json({"format": 1, "valid": answer.valid} | {k: v for k, v in found.items() if v})
    elif not (model and world):
        o.say(["valid" if answer.valid else f"unknown: {answer.reason}"])
    else:
        o.say(["not valid", *logic.check(model, conclusion).why(world)])
        if len(model.worlds) > _SHOWN:
            o.say([f"The countermodel has {len(model.worlds):,} worlds; --json gives it."])
        else:
            o.say(["in this model:", *_laid_out(model.to_json())])
    sys.exit({True: 0, False: 1, None: 3}[answer.valid])


@group.command()
@argument("model")
@argument("formula")
@option("--at", metavar="WORLD", help="Ask about this world alone, and say why.")
@o.as_json
def check(model: str, formula: str, at: str | None, json: bool) -> None:
    """List the worlds of a model, a JSON file, where a formula holds. FORMULA may be -.

    Exits with 0 if it holds at every world, or at the one given, 1 if not, and 2 on unusable input.

    \b
    Example:
      dialogue logic check model.json "(Bel a p)" --at w0
    """
    from dialogue import logic

    truth = logic.check(logic.Model.load(model), *_texts(formula))
    everywhere = truth.model.worlds
    worlds = [world for world in everywhere if world in truth.worlds]
    if at is None:
        at = next((world for world in everywhere if world not in truth.worlds), None)
    holds, why = (True, []) if at is None else (truth.holds(at), truth.why(at))
    notes = [f"the model does not list {atom}, so it is false everywhere" for atom in truth.unlisted]
    if json:
        o.say_json({"format": 1, "holds": holds, "worlds": worlds, "at": at, "why": why, "notes": notes})
    else:
        names = ", ".join(worlds[:_SHOWN] + ["..."] * (len(worlds) > _SHOWN))
        summary = f"holds at {len(worlds):,} of {counted(len(everywhere), 'world')}{names and ': '}{names}"
        o.say([summary, *why, *(f"note: {note}" for note in notes)])
    sys.exit(0 if holds else 1)


def _texts(*arguments: str) -> list[str]:
    if arguments.count("-") > 1:
        raise DialogueError("only one formula can come from standard input")
    try:
        return [
            read_whole(sys.stdin.buffer).decode("utf-8-sig") if each == "-" else each for each in arguments
        ]
    except UnicodeError:
        raise DialogueError("standard input is not UTF-8 text") from None


def _laid_out(data: dict[str, Any]) -> Iterator[str]:
    """The model's JSON, with a line for each agent."""
    worlds, atoms = (dumps(data[part], ensure_ascii=False) for part in ("worlds", "atoms"))
    agents = [dumps({name: parts}, ensure_ascii=False)[1:-1] for name, parts in data["agents"].items()]
    yield f'{{"worlds": {worlds},'
    yield f' "atoms": {atoms},'
    yield ' "agents": {' + ",".join(f"\n  {each}" for each in agents) + "}}"
