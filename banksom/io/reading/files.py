"""Finding the files behind the paths, folders and patterns that the user lists."""

import glob
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from banksom.errors import BanksomError

SUFFIXES = (".csv", ".tsv", ".txt", ".asc", ".psv", ".dat", ".gz", ".parquet", ".pq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
# Hidden files, Spark's markers and the lock that Excel puts beside an open workbook.
NOT_DATA = (".", "_", "~$")


def find_files(listed: Iterable[Path], leave_out: Sequence[Path] = ()) -> list[Path]:
    """Each file once, in order. Folders and patterns do not yield what is under `leave_out`."""
    unwanted = [path.resolve() for path in leave_out]
    found: dict[Path, Path] = {}
    for entry in listed:
        files = [entry] if entry.is_file() else _search(entry, unwanted)
        if not files:
            what = "holds no CSV, Parquet or Excel file" if entry.is_dir() else "matches no file"
            raise BanksomError(f"{entry} {what}. Check the path.")
        found.update({path.resolve(): path.absolute() for path in files})
    return sorted(found.values())


def _search(entry: Path, unwanted: list[Path]) -> list[Path]:
    # Only the part that does not exist is a pattern: a folder may be called `bank [2025]`.
    base = next(path for path in (entry, *entry.parents) if path.exists())
    pattern = str(entry.relative_to(base))
    files = []
    for match in glob.glob(pattern, root_dir=base, recursive=True):  # noqa: PTH207
        path = base / match
        files += _in_folder(path) if path.is_dir() else [path]
    return [
        path
        for path in files
        if not path.name.startswith("~$") and not any(map(path.resolve().is_relative_to, unwanted))
    ]


def _in_folder(folder: Path) -> list[Path]:
    files = []
    for path in folder.iterdir():
        if path.name.startswith(NOT_DATA) or path.stem.lower() == "readme":
            continue
        if path.is_dir() and not (path / "workspace.json").exists():
            files += _in_folder(path)
        elif path.suffix.lower() in SUFFIXES + WORKBOOK_SUFFIXES:
            files.append(path)
    return files


def short_names(files: Sequence[Path]) -> list[str]:
    """Each path from the folder that they all share."""
    shared = os.path.commonpath([path.parent for path in files])
    return [path.relative_to(shared).as_posix() for path in files]
