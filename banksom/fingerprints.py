"""Fingerprints decide what can be reused: equal inputs, code and settings give equal ones."""

import hashlib
import json
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


@cache
def code_fingerprint(*patterns: str) -> str:
    """Of the package's files that match, such as `sql/partials/*.sql`."""
    paths = sorted(path for pattern in patterns for path in PACKAGE.glob(pattern))
    return fingerprint(*(path.read_text(encoding="utf-8") for path in paths))
