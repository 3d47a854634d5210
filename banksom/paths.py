r"""File names that are not UTF-8, such as a Latin-1 März.csv, which is written M\xe4rz.csv."""

import os
import re
from pathlib import Path


def printable(path: Path | str) -> str:
    """Valid text, for messages, settings and records."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def on_disk(path: Path) -> Path:
    """Undo `printable`."""
    raw = re.sub(rb"\\x([89a-f][\da-f])", lambda m: bytes([int(m[1], 16)]), os.fsencode(path))
    return path if raw == os.fsencode(path) or path.exists() else Path(os.fsdecode(raw))
