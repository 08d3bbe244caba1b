"""After a change to bundled rules, `python -m dialogue.language.loading.editions` records the new edition."""

import msgspec

from dialogue.language.diagnostics import Diagnostics
from dialogue.language.loading import fingerprints, folders, library
from dialogue.language.loading.spec import RuleText, Spec


def bundled_specs() -> list[Spec]:
    """With those that are only there to be extended."""
    paths = sorted(folders.BUNDLED.glob("*.dlg"))
    return [library.gather(library.read(path), path, Diagnostics()) for path in paths]


def unrecorded(specs: list[Spec]) -> dict[str, RuleText]:
    """The rules that differ from those of the last edition."""
    editions = fingerprints.editions()
    last = editions[-1] if editions else {}
    texts = {spec.key: spec.texts[spec.key] for spec in specs}
    return {name: text for name, text in texts.items() if last.get(name) != text}


def record() -> None:
    if changes := unrecorded(bundled_specs()):
        path = folders.EDITIONS / f"{len(fingerprints.editions()) + 1}.json"
        path.write_bytes(msgspec.json.format(msgspec.json.encode(changes), indent=1) + b"\n")


if __name__ == "__main__":
    record()
