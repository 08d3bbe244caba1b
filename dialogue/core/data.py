"""Input that is read all at once, and JSON that means one thing."""

import json
from typing import IO, Any

from dialogue.core.errors import BadValue, DialogueError
from dialogue.core.limits import DATA_SIZE


def read_whole(stream: IO[bytes]) -> bytes:
    if len(data := stream.read(DATA_SIZE + 1)) > DATA_SIZE:
        raise DialogueError(f"{stream.name}: this may have at most {DATA_SIZE:,} bytes")
    return data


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
