"""How a message names an option: as an argument in Python, or as a flag if the command is running."""

import json

_IN_TRANSLATION = {"map": "fields", "rename": "locutions", "where": "where", "skip": "skip"}
_IN_PYTHON = {"set": "parameters", "size": "sizes", "protocol": "protocols", "host": "hosts", "role": "roles"}
_SWITCHES = ("agents", "join")


class Spelling:
    as_flags = False  # the command sets it, for the whole process


def option(flag: str, value: str = "") -> str:
    """`flag` and `value` are as on the command line, such as "map" and "time=ts"."""
    if Spelling.as_flags:
        return f"--{flag} {value}".strip()
    if flag in _SWITCHES:
        return f"{flag}=True"
    name = _IN_TRANSLATION.get(flag) or _IN_PYTHON.get(flag) or flag.replace("-", "_")
    argument = f"{name}={_written(flag, value) if value else '...'}"
    return f"Translation({argument})" if flag in (*_IN_TRANSLATION, "ignore", "each") else argument


def _written(flag: str, value: str) -> str:
    key, equals, text = value.partition("=")
    if flag == "ignore":
        return json.dumps([value], ensure_ascii=False)
    if not equals:
        if value.isdecimal():
            return value
        return "..." if value.isupper() else json.dumps(value, ensure_ascii=False)
    return json.dumps({key: [text] if flag in ("where", "skip") else text}, ensure_ascii=False)
