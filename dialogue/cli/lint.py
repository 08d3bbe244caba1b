import sys

from click import argument

from dialogue import api
from dialogue.cli import options as o
from dialogue.core.names import counted


@argument("files", metavar="FILE...", nargs=-1, required=True)
@o.as_json
def run(files: o.Many, json: bool) -> None:
    """Report all of a spec's errors, and warn of what it never uses and what it leaks.

    Exits with 2 if there is an error, and otherwise with 0.

    Example: dialogue lint auction.dlg
    """
    found = [diagnostic for file in files for diagnostic in api.lint(file)]
    errors = [each for each in found if each.severity == "error"]
    warnings = [each for each in found if each.severity == "warning"]
    if json:
        o.say_json({"format": 1, "errors": errors, "warnings": warnings})
    else:
        o.say(
            [
                *(f"{each}\n" for each in found),
                f"{counted(len(errors), 'error')}, {counted(len(warnings), 'warning')}",
            ]
        )
    sys.exit(2 if errors else 0)
