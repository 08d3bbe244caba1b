import sys
from itertools import pairwise
from pathlib import Path

from click import Choice, argument, option

from dialogue import api
from dialogue.cli import options as o
from dialogue.cli import saving
from dialogue.core.errors import DialogueError
from dialogue.core.names import counted
from dialogue.formats import registry
from dialogue.language.loading import outline
from dialogue.transcripts.convert import Conversion
from dialogue.transcripts.reading import Reading

_FORMATS = Choice(registry.WRITABLE, case_sensitive=False)


@argument("file")
@option("--to", type=_FORMATS, required=True, help="The format to write.")
@option("--protocol", metavar="PROTOCOL", help="Orders the papers' arguments.")
@o.output
@o.reading
def run(file: str, to: str, protocol: str | None, output: Path | None, reading: Reading) -> None:
    """Write a transcript in another format.

    FILE is in any format; - is standard input.

    Example: dialogue convert debate.txt --to jsonl
    """
    if output and output.is_file() and _follows(file, output) and output.suffix == Path(file).suffix:
        cause = "this is how `-o *` would name the first of your transcripts"
        raise DialogueError(f"cannot save to {output}: {cause}; to replace it, put {file} before -o")
    specs = [api.load(protocol)] if protocol else []
    conversion = Conversion(
        file,
        specs[0].rules if specs else None,
        lambda locutions: [api.load(name).rules for name in outline.mentioning(locutions)],
        reading,
    )
    saving.emit(output, to, conversion.text(registry.named(to)), [file, *saving.inputs(*specs)])
    notes = list(conversion.transcript.notes)
    if conversion.fitting:
        notes.append(f"arguments were named as in {conversion.fitting[0].name}; --protocol names another")
    if skipped := conversion.transcript.translator.skipped:
        notes.append(f"the filters skipped {counted(skipped, 'record')}")
    sys.stderr.writelines(f"note: {note}\n" for note in notes)


def _follows(file: str, output: Path) -> bool:
    return any(Path(first) == output and second == file for first, second in pairwise(sys.argv))
