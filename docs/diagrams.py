"""Brings the diagram on each protocol's page, and the README's, up to date: `python docs/diagrams.py`."""

import re
from collections.abc import Iterator
from pathlib import Path

import dialogue

ROOT = Path(__file__).parent.parent
_BLOCK = re.compile(r"(?ms)^```mermaid\n.*?^```\n")


def stale() -> Iterator[tuple[Path, str]]:
    """Each page that is out of date, with the text that it should have."""
    pages = {ROOT / "protocols" / name / "README.md": name for name in dialogue.protocols()}
    for page, name in (pages | {ROOT / "README.md": "haggle"}).items():
        text = page.read_text(encoding="utf-8")
        block = f"```mermaid\n{dialogue.load(name).draw().text('mermaid')}```\n"
        if found := _BLOCK.search(text):
            new = text[: found.start()] + block + text[found.end() :]
        else:
            paragraphs = text.rstrip().split("\n\n")
            paragraphs.insert(2, block.rstrip())  # after the title and the opening
            new = "\n\n".join(paragraphs) + "\n"
        if new != text:
            yield page, new


if __name__ == "__main__":
    for page, text in stale():
        page.write_text(text, encoding="utf-8", newline="")
        print(page.relative_to(ROOT))
