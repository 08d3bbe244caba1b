"""Ends the process."""

import os
import sys
import threading
from typing import NoReturn


def leave(code: int) -> NoReturn:
    if threading.active_count() > 1:  # a solver is deep in a step that was given up
        os._exit(code)
    sys.exit(code)
