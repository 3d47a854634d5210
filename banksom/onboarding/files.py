"""Which of the listed files hold transactions, and how the settings name them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from banksom.io.database import Database
from banksom.io.reading.formats import WORKBOOK_MAGIC, open_table
from banksom.io.reading.layout import column_key
from banksom.io.reading.partitions import partition_values
from banksom.io.reading.table import Table
from banksom.io.reading.workbook import sheet_headers
from banksom.ledger.fetching import SourceFile
from banksom.ledger.words import named
from banksom.onboarding.draft import Block, Setting
from banksom.onboarding.rules import MAX_CODES
from banksom.paths import printable
from banksom.settings.source import FileFormat

FIELDS = (("client_id", "account_id", "card"), ("timestamp",), ("amount", "debit"))
FILES_NAMED = 10


@dataclass
class Files:
    db: Database
    file_format: FileFormat
    scratch: Path
    found: dict[Path, SourceFile]
    keys: dict[Path, set[str]] = field(default_factory=dict)
    """Of each file's headers."""
    cut_off: set[Path] = field(default_factory=set)
    expected: list[str] = field(default_factory=list)
    """The headers by which a workbook's sheet of transactions is known."""

    def open(self, path: Path) -> AbstractContextManager[Table]:
        name = self.found[path].name
        return open_table(
            self.db, path, self.file_format, name=name, expected=self.expected, scratch=self.scratch
        )

    def find_alike(self, paths: list[Path]) -> list[Path]:
        """The largest file that looks like transactions, and those with much the same header."""
        headers = {path: self._header(path) for path in paths}
        keys = self.keys = {path: {*map(column_key, own)} - {""} for path, own in headers.items()}
        sizes = {path: path.stat().st_size for path in paths}
        model = max(paths, key=lambda path: (len(_fields(headers[path])), sizes[path]))
        alike = [path for path in paths if path == model or _is_alike(keys[path], keys[model])]
        # Of several columns for a field, the one that most of the files have.
        self.expected = [
            max(names, key=lambda name: sum(column_key(name) in keys[path] for path in alike))
            for names in _fields(headers[model])
        ]
        if len(self.expected) < 2:
            shared = Counter(key for path in alike for key in keys[path] & keys[model])
            self.expected = [key for key in sorted(shared) if 2 * shared[key] > len(alike)]
        files = [path for path in alike if {*map(column_key, self.expected)} <= keys[path]]
        files = [path for path in files if path not in self.cut_off] or files
        return sorted(files, key=lambda path: -sizes[path])

    def having(self, names: Sequence[str]) -> list[Path]:
        needed = {*map(column_key, names)}
        return [p for p, own in self.keys.items() if needed <= own and p not in self.cut_off]

    def count_codes(self, paths: list[Path], names: list[str]) -> dict[str, Counter[str]]:
        """The rows of each code in all the files, in its commonest case."""
        found: dict[str, Counter[str]] = {name: Counter() for name in names}
        for path in paths if names else ():
            with self.open(path) as table:
                cells = ", ".join(table.text(table.require(name, "")) for name in names)
                self.db.connection.view("cells").select(f"[{cells}] as codes").create_view(
                    "code_lists"
                )
                counts = self.db.frame("onboarding/codes", most=10 * MAX_CODES).to_numpy().tolist()
            for number, code, count in counts:
                if code != names[number]:  # a repeated header
                    found[names[number]][code] += count
        return {name: _ignoring_case(counts) for name, counts in found.items()}

    def settings(
        self, listed: Sequence[Path | str], used: list[Path], folder: Path
    ) -> list[Setting]:
        """Folders and patterns are kept where they can be, so that next month's file is found."""

        as_listed = partial(self._as_listed, folder)
        others = [path for path in self.keys if path not in used]
        clients = next((path for path in others if "quality_banking" in self.keys[path]), None)
        if left_out := [printable(path.name) for path in others if path != clients]:
            note = (
                f"left out, as cut off or with other columns: {', '.join(left_out[:FILES_NAMED])}"
            )
            is_folders = all(isinstance(path, Path) and path.is_dir() for path in listed)
            entries = _without(sorted(used), others) if is_folders else sorted(used)
            lines = [Setting("files", [*map(as_listed, entries)], note, is_sure=False)]
        else:
            lines = [Setting("files", [as_listed(p) for p in listed if p != clients])]
        return lines + ([Setting("clients", as_listed(clients))] if clients else [])

    def holders(self, used: list[Path], client: str, folder: Path) -> list[Block]:
        """Where each account stands in for a client, and another file says who holds it."""
        fitting = (path for path in self.having(["account_id", "client_id"]) if path not in used)
        if not named([client], "account_id") or not (path := next(fitting, None)):
            return []
        lines = [
            Setting("file", self._as_listed(folder, path)),
            Setting("joint", "each", 'or "split"'),
        ]
        comment = "To segment clients instead of accounts:"
        return [Block("source.accounts", lines, comment, is_active=False)]

    def _as_listed(self, folder: Path, entry: Path | str) -> str:
        if isinstance(entry, str):
            return entry
        if entry in self.found and self.found[entry].origin.startswith("s3://"):
            return self.found[entry].origin
        return printable(entry.relative_to(folder) if entry.is_relative_to(folder) else entry)

    def _header(self, path: Path) -> list[str]:
        """Of a workbook, that of the sheet which most looks like transactions."""
        if os.access(path, os.R_OK):
            with path.open("rb") as file:
                is_workbook = file.read(4) in WORKBOOK_MAGIC
            if is_workbook and (headers := sheet_headers(path, printable(path.name))):
                wanted = self.file_format.sheet or ()
                titles = headers.keys() & ({wanted} if isinstance(wanted, str) else wanted)
                best = headers[max(headers, key=lambda t: (t in titles, len(_fields(headers[t]))))]
                return [*best, *partition_values(path)]
        with self.open(path) as table:
            self.cut_off.update([path] if table.cut_off_at else [])
            return table.header


def _fields(header: Sequence[str]) -> list[list[str]]:
    """The candidates for the client, the date and the amount, as far as there are any."""
    found = ([name for role in roles for _, name in named([*header], role)] for roles in FIELDS)
    return [names for names in found if names]


def _is_alike(own: set[str], model: set[str]) -> bool:
    """A narrow table, such as one of loans, shares most of its few columns with any ledger."""
    shared = len(own & model)
    return 2 * shared > len(model) or (2 * shared > len(own) and shared >= 2 * len(FIELDS))


def _without(files: list[Path], others: list[Path]) -> list[Path]:
    """The files' folders, or else a pattern for their names, if that leaves the others out."""
    parents = sorted({path.parent for path in files})
    if not any(path.is_relative_to(parent) for path in others for parent in parents):
        return parents
    shared = os.path.commonprefix([path.name for path in files])  # noqa: RUF071
    start = re.split(r"[\d*?[]", shared)[0]
    matched = [path for path in parents[0].iterdir() if path.name.startswith(start)]
    return [parents[0] / f"{start}*"] if len(files) > 3 and sorted(matched) == files else files


def _ignoring_case(counts: Counter[str]) -> Counter[str]:
    commonest: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for code, count in counts.most_common():
        merged[commonest.setdefault(code.lower(), code)] += count
    return merged
