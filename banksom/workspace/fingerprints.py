"""Fingerprints decide what can be reused: equal inputs, code and settings give equal ones."""

import hashlib
import json
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

PACKAGE = Path(__file__).parents[1]
# A file written again within one tick of a coarse file-system clock keeps its times.
CLOCK_TICK_NS = 2 * 10**9


class Stamp(NamedTuple):
    """What shows that a file has changed, without reading it."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def reliable_stamp(path: Path) -> Stamp | None:
    """None for a file so new that it could change again without its times showing it."""
    stamp = Stamp.of(path)
    return None if time.time_ns() - stamp.changed_ns < CLOCK_TICK_NS else stamp


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


@cache
def code_fingerprint(*patterns: str) -> str:
    """Of the package's files that match, such as `sql/partials/*.sql`."""
    paths = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return fingerprint(*(path.read_text(encoding="utf-8") for path in paths))
