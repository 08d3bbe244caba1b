"""A JSON decoder that refuses an object whose meaning depends on who reads it."""

import json
from typing import Any

from dialogue.core.errors import BadValue


class RepeatedKey(BadValue):
    """JSON leaves open which of the values counts, and its readers differ."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if found[key] is not value and found[key] != value:
                raise RepeatedKey(f"gives the key {json.dumps(key[:100])} twice, with different values")
    return found


DECODER = json.JSONDecoder(object_pairs_hook=_object)
