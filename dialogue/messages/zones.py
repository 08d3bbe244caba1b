"""A date that has no zone is in its writer's local time, so it is passed on without one."""

import re

from dialogue.core import times

_LOCAL = re.compile(r"\d{8}T\d{9}|.*(?<![\d:+-])\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[AaPp][Mm])?")


def is_local(raw: object) -> bool:
    return (
        isinstance(raw, str) and raw[-1:] != "Z" and len(raw) <= 100 and bool(_LOCAL.fullmatch(raw.strip()))
    )


def read_deadline(text: str) -> str:
    return _like(text, times.read_deadline(text))


def write_deadline(raw: object) -> str:
    return _like(raw, times.write_deadline(raw))


def _like(raw: object, text: str) -> str:
    return text.removesuffix("Z") if is_local(raw) else text
