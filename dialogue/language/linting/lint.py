"""Warnings about what a spec declares and never uses, and about what it leaks."""

from dialogue.core.names import listed
from dialogue.core.protocol import Rules
from dialogue.language.diagnostics import Place
from dialogue.language.linting.leaks import Leak, leaks
from dialogue.language.parsing import syntax as s
from dialogue.language.typechecking.symbols import Symbols


def warn(symbols: Symbols, rules: Rules, locutions: list[s.Name], header: s.Header) -> None:
    """Only about the spec itself: one that it extends may well offer more than it needs."""

    def warning(node: s.Node, cause: str, suggestion: str, code: str = "unused") -> None:
        if node.place.source == header.place.source:
            symbols.diagnostics.warning(node.place, code, cause, suggestion)

    for name, (what, node) in symbols.declared.items():
        if what in ("store", "variable", "obligation") and name not in symbols.written:
            verb = {"store": "add", "variable": "set", "obligation": "oblige"}[what]
            hint = f"Remove it, or `{verb}` it in a locution."
            warning(node, f"the {what} {name} is never {'changed' if name in symbols.used else 'used'}", hint)
        elif what == "embedded dialogue" and name not in symbols.written:
            warning(node, f"no move opens {name}", f"Give a locution the effect `open {name}`.")
        elif what == "obligation" and not rules.stores[name].met_by and name not in symbols.released:
            warning(node, f"no move meets {name}", "Add `met by LOCUTION`.")
        elif what == "variable" and name not in symbols.used:
            warning(node, f"the variable {name} is set but never read", "Remove it, or use it in a rule.")
        elif (
            what in ("sort", "enum", "fact", "parameter", "host", "definition", "role")
            and name not in symbols.used
        ):
            warning(node, f"the {what} {name} is never used", "Remove it.")
    _warn_of_leaks(symbols, rules, locutions, header)


def _warn_of_leaks(symbols: Symbols, rules: Rules, locutions: list[s.Name], header: s.Header) -> None:
    """An inherited one stops a host too, so it is reported at the spec's first line."""
    nodes = {name: node for name, (_, node) in symbols.declared.items()} | {n.text: n for n in locutions}
    places: dict[Place, list[Leak]] = {}
    for leak in leaks(rules):
        place = nodes.get(leak.where, header).place
        places.setdefault(place if place.source == header.place.source else header.place, []).append(leak)
    for place, found in places.items():
        lines = listed((f"`{leak.line}`" for leak in found), "and")
        hint = (
            f"No host will start this. Change who sees what, with `seen by`; or if it is meant, add {lines}."
        )
        symbols.diagnostics.warning(place, "private", "; ".join(leak.cause for leak in found), hint)
