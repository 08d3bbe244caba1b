from json import dumps
from pathlib import Path
from typing import Any

from click import Choice, FloatRange, argument, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.core.errors import DialogueError
from dialogue.pictures.kinds import KINDS
from dialogue.transcripts.reading import Reading


@o.protocol
@argument("transcript", required=False)
@option("--kind", type=Choice(KINDS), help="What to draw, if not what the other arguments suggest.")
@option("-o", "--output", metavar="FILE", type=Path, help="Write to this .svg, .dot, .mmd or .json (AIF).")
@option("--to", type=Choice(["svg", "dot", "mermaid", "aif"]), help="The format, whatever the suffix.")
@o.size
@option("--for", "side", metavar="ROLE", help="For a strategy: who seeks the outcome (proponent).")
@option("--outcome", metavar="NAME", help="For a strategy: the outcome that it seeks (ROLE-wins).")
@option("--timeout", metavar="S", type=FloatRange(0), default=10, help="Search for at most S seconds (10).")
@o.given
@o.host
@o.reading
def run(
    protocol: str,
    transcript: str | None,
    kind: str | None,
    output: Path | None,
    to: str | None,
    size: o.Many,
    side: str | None,
    given: dict[str, Any],
    host: o.Many,
    reading: Reading,
    **options: Any,
) -> None:
    """Draw a protocol, an agent, an instance's states, a dialogue or a strategy.

    Without -o, it prints Mermaid. SVG needs the extra `draw`.

    \b
    Examples:
      dialogue draw fipa-contract-net -o net.svg
      dialogue draw haggle --size Int=1 -o states.svg
      dialogue draw fatio debate.txt --kind arguments -o map.svg
    """
    from dialogue.pictures.picture import SUFFIXES, format_of

    loaded, output = api.load(protocol), None if output == Path("-") else output
    to = to or (format_of(output, SUFFIXES | {".json": "aif"}) if output else "mermaid")
    given |= {"hosts": o.hosts(host)} if host else {}
    if to != "aif":
        picture = loaded.draw(
            kind, transcript, sizes=o.sizes(size), role=side, reading=reading, **options, **given
        )
        text = picture.text(to)
    elif transcript and kind in (None, "arguments"):
        text = dumps(loaded.aif(transcript, reading=reading, **given), indent=1) + "\n"
    else:
        raise DialogueError("AIF is for the arguments of a dialogue: give a transcript, and no other --kind")
    saving.emit(output, to, [text], [transcript, *saving.inputs(loaded)])
