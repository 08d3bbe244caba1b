from msgspec import to_builtins

from dialogue.cli import options as o
from dialogue.language.loading.outline import outlines


@o.as_json
def run(json: bool) -> None:
    """List the bundled protocols, each with its type of dialogue and whether it must end.

    Example: dialogue list
    """
    if json:
        o.say_json({"format": 1, "protocols": to_builtins(outlines())})
        return
    rows = [("protocol", "type", "terminates", "about")]
    rows += [
        (each.name, each.type or "", "yes" if each.terminates else "no", each.about) for each in outlines()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    o.say("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
