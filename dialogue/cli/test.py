import sys
from pathlib import Path
from typing import Any

from click import argument, get_current_context

from dialogue import api
from dialogue.checking import expectations
from dialogue.cli import options as o
from dialogue.report import findings


@o.protocol
@argument("folder", type=Path)
@o.as_json
@o.given
@o.host
def run(protocol: str, folder: Path, json: bool, given: dict[str, Any], host: o.Many) -> None:
    """Run transcripts that state their verdicts, and list the rules that none exercises.

    FOLDER is searched for transcripts, subfolders too. A setting.json in a folder gives their facts,
    parameters, roles and participants.

    A move must be legal unless its field `expect` names the rule that it breaks. A dialogue must be complete
    unless the field `ends`, on one of its moves, says `unfinished` or names its outcome.

    Example: dialogue test fatio protocols/fatio
    """
    loaded = api.load(protocol)
    facts = get_current_context().params["facts"]  # their file may lie among the transcripts
    results = expectations.run(loaded.program, folder, given | {"hosts": o.hosts(host)}, facts)
    if json:
        o.say_json(results)
    else:
        o.say(findings.test_results(results))
    sys.exit(results.exit_code())
