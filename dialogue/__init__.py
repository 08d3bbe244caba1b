"""Formal dialogue games: write a protocol once, check transcripts against it, embed its referee."""

from dialogue.api import Protocol, check, import_aea, lint, load, loads, protocols
from dialogue.checking.findings import Report
from dialogue.checking.observer import JudgedMove
from dialogue.core.errors import DialogueError
from dialogue.formats.records import TranscriptError
from dialogue.language.diagnostics import Diagnostic, SpecError
from dialogue.referee.referee import Referee
from dialogue.referee.state.legal_moves import Hole, LegalMove
from dialogue.referee.verdict import Status, Verdict
from dialogue.solve.results import Solution
from dialogue.transcripts.mapping import Translation
from dialogue.transcripts.reading import Reading
from dialogue.verify.compare.results import Comparison
from dialogue.verify.results import Finding, Verification

__version__ = "0.2.0"

__all__ = [
    "Comparison",
    "Diagnostic",
    "DialogueError",
    "Finding",
    "Hole",
    "JudgedMove",
    "LegalMove",
    "Protocol",
    "Reading",
    "Referee",
    "Report",
    "Solution",
    "SpecError",
    "Status",
    "TranscriptError",
    "Translation",
    "Verdict",
    "Verification",
    "check",
    "import_aea",
    "lint",
    "load",
    "loads",
    "protocols",
]
