"""Finding the files behind the paths, folders and patterns that the user lists."""

import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath

from banksom.errors import BanksomError
from banksom.paths import printable

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".asc", ".psv", ".dat", ".gz")
PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = TEXT_SUFFIXES + PARQUET_SUFFIXES + WORKBOOK_SUFFIXES
PACKED = (".zip", ".bz2", ".zst", ".xz", ".7z", ".lz4", ".snappy")
# The parts that Hadoop, Hive and Trino write have no suffix.
_PART = re.compile(r"part-[\w-]+|\d{6}_\d+\w*|\d{8}_\d{6}_\d{5}_[\w-]+")
# What Spark and its like leave beside the data, and the locks of an open workbook.
MARKER = re.compile(
    r"_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_.*)"
    r"|.*(\.crc|\._COPYING_|_\$folder\$)|~\$.*|\.(~lock|(spark|hive)-staging).*"
)
# Such a table keeps the files of rows that were replaced, and only its log tells which they are.
TABLE_LOGS = {
    "Delta Lake": "_delta_log",
    "Iceberg": "metadata/*.metadata.json*",
    "Hudi": ".hoodie",
}
MAX_EMPTY_BYTES = 200


def find_files(listed: Iterable[Path], leave_out: Sequence[Path] = ()) -> list[Path]:
    """Each file once, in order. Folders and patterns do not yield what is under `leave_out`."""
    unwanted = [path.resolve() for path in leave_out]
    found: dict[Path, Path] = {}
    entries = list(listed)
    # A shell that expands t/* lists the markers too.
    for entry in [entry for entry in entries if not MARKER.fullmatch(entry.name)] or entries:
        files = [entry] if entry.is_file() else _search(entry, unwanted)
        _refuse_table_formats(files)
        if not files:
            what = "holds no CSV, Parquet or Excel file" if entry.is_dir() else "matches no file"
            raise BanksomError(f"{printable(entry)} {what}. Check the path.")
        found.update({path.resolve(): path.absolute() for path in files})
    return sorted([path for path in found.values() if not is_empty(path)] or found.values())


def short_names(files: Sequence[Path]) -> list[str]:
    """Each path from the folder that they all share."""
    shared = os.path.commonpath([path.parent for path in files])
    return [printable(path.relative_to(shared)) for path in files]


def _search(entry: Path, unwanted: list[Path]) -> list[Path]:
    # Only the part that does not exist is a pattern: a folder may be called `bank [2025]`.
    base = next(path for path in (entry, *entry.parents) if path.exists())
    pattern = str(entry.relative_to(base))
    files = []
    for match in glob.glob(pattern, root_dir=base, recursive=True):  # noqa: PTH207
        path = base / match
        if not any(map(MARKER.fullmatch, Path(match).parts)):
            files += _in_folder(path) if path.is_dir() else [path]
    left_out = tuple(f"{path}/" for path in unwanted)  # as text, which is many times faster
    return [path for path in files if not f"{os.path.realpath(path)}/".startswith(left_out)]


def _in_folder(folder: Path) -> list[Path]:
    files = []
    for path in folder.iterdir():
        if is_passed_over(path, path.is_dir()):
            continue
        if path.is_dir():
            files += [] if (path / "workspace.json").exists() else _in_folder(path)
        elif is_extract(path):
            files.append(path)
        elif is_packed_extract(path) and not path.with_suffix("").exists():
            raise packed_error(printable(path))
    return files


def is_passed_over(path: PurePath, is_folder: bool) -> bool:
    """When the folder that it lies in is searched."""
    is_hidden = path.name.startswith((".", "_")) and not (is_folder and "=" in path.name)
    return is_hidden or bool(MARKER.fullmatch(path.name)) or path.stem.lower() == "readme"


def is_extract(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES or bool(_PART.fullmatch(path.name))


def is_packed_extract(path: PurePath) -> bool:
    return path.suffix.lower() in PACKED and path.with_suffix("").suffix.lower() in SUFFIXES


def packed_error(name: str) -> BanksomError:
    return BanksomError(
        f"{name} is packed in a way that banksom cannot read, so its rows would be left out. "
        "Unpack it, use gzip, or move it out of the folder."
    )


def table_format_error(folder: str, kind: str) -> BanksomError:
    return BanksomError(
        f"{folder} is a table in the {kind} format, whose files also hold rows that were replaced "
        "or deleted. Export the table as plain Parquet or CSV."
    )


def _refuse_table_formats(files: list[Path]) -> None:
    parents = {path.absolute().parent for path in files if path.suffix in PARQUET_SUFFIXES}
    for folder in sorted({folder for parent in parents for folder in (parent, *parent.parents)}):
        for kind, log in TABLE_LOGS.items():
            if any(folder.glob(log)):
                raise table_format_error(printable(folder), kind)


def is_empty(path: Path) -> bool:
    """Spark writes a text part without a header for a partition without rows."""
    if path.suffix.lower() not in PARQUET_SUFFIXES + WORKBOOK_SUFFIXES:
        with suppress(OSError, EOFError, zlib.error):  # its reader will name the fault
            if path.stat().st_size <= MAX_EMPTY_BYTES:
                data = path.read_bytes()
                text = gzip.decompress(data) if path.suffix.lower() == ".gz" else data
                return not text.strip(b'\xef\xbb\xbf\xff\xfe" \r\n')
    return False
