"""Cache entries: folders that carry their own checksums, so that damage is found and rebuilt."""

import json
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter

from banksom.io.atomic import discard, replacing, write_text
from banksom.workspace.fingerprints import Stamp, fingerprint

CHECKSUMS_FILE = "checksums.json"
BLOCK_BYTES = 1 << 20

STAMPED_CHECKSUMS = TypeAdapter(dict[str, tuple[str, Stamp]])


@contextmanager
def new_entry(entry: Path, scratch: Path) -> Iterator[Path]:
    """Yield an empty folder to fill. It becomes `entry`, with checksums, and never changes."""
    with replacing(entry, scratch) as folder:
        folder.mkdir()
        yield folder
        add_checksums(folder)


def add_checksums(folder: Path) -> None:
    checksums = {name: (_crc32(path), Stamp.of(path)) for name, path in _files(folder)}
    (folder / CHECKSUMS_FILE).write_bytes(STAMPED_CHECKSUMS.dump_json(checksums))


def has_entry(entry: Path, scratch: Path, reread: Collection[Path] = ()) -> bool:
    """Whether `entry` is there as it was written. A damaged one is removed.

    Hashing a large bank's whole cache would cost more than a month's run, so only the files with
    a new stamp are hashed, and those in `reread`: a failing disk changes no stamp.
    """
    try:
        written = _checksums(entry)
        found = {}
        for name, path in _files(entry):
            checksum, stamp = written[name]
            is_trusted = Stamp.of(path) == stamp and path not in reread
            found[name] = (checksum if is_trusted else _crc32(path), Stamp.of(path))
        is_intact = all(found[name][0] == own for name, (own, _) in written.items())
    except (OSError, ValueError, KeyError):
        is_intact = False
    if not is_intact:
        discard(entry, scratch)
    elif found != written:  # a copy of the workspace is hashed only once
        write_text(entry / CHECKSUMS_FILE, STAMPED_CHECKSUMS.dump_json(found).decode(), scratch)
    return is_intact


def are_as_written(entry: Path, files: Collection[Path]) -> bool:
    """Hashes these files of an entry, and looks at no other."""
    try:
        written = _checksums(entry)
        return all(written[str(file.relative_to(entry))][0] == _crc32(file) for file in files)
    except (OSError, ValueError, KeyError):
        return False


def write_memo(path: Path, text: str, scratch: Path) -> None:
    """For a small file that only saves work."""
    write_text(path, json.dumps([fingerprint(text), text]), scratch)


def read_memo(path: Path) -> str | None:
    """None if it is missing or damaged."""
    try:
        checksum, text = json.loads(path.read_bytes())
    except (OSError, ValueError, TypeError):
        return None
    return text if checksum == fingerprint(text) else None


def _checksums(entry: Path) -> dict[str, tuple[str, Stamp]]:
    return STAMPED_CHECKSUMS.validate_json((entry / CHECKSUMS_FILE).read_bytes())


def _crc32(path: Path) -> str:
    """Enough to show damage, and three times as fast as SHA-256."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _files(folder: Path) -> list[tuple[str, Path]]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return [(str(path.relative_to(folder)), path) for path in paths if path.name != CHECKSUMS_FILE]
