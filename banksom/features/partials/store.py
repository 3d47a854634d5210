"""The cache of partials: a folder a month, named after everything that it depends on."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.errors import BanksomError
from banksom.features.partials.carried import Carried
from banksom.features.partials.room import Room
from banksom.io.atomic import discard
from banksom.io.database import connect
from banksom.ledger import Ledger
from banksom.ledger.ingestion import verify_month
from banksom.months import Month
from banksom.records import StageResult
from banksom.reuse import reused
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.archive import Archive, balances_file, find_archive, holders_of_balances
from banksom.workspace.cache import has_entry, new_entry
from banksom.workspace.fingerprints import code_fingerprint, fingerprint
from banksom.workspace.manifest import Extent

CODE = (
    "catalogue/c*.py",
    "features/own.py",
    "features/partials/*.py",
    "ledger/money.py",
    "sql/partials/*.sql",
    "sql/ledger/transactions.sql",
)


class MonthFiles(NamedTuple):
    """One month of one bucket."""

    clients: Path
    accounts: Path
    spending: Path
    """By client and category."""
    own: Path
    """features.monthly, if there are own features."""
    measurements: Path
    """For the gate."""

    @classmethod
    def inside(cls, folder: Path, bucket: int) -> Self:
        return cls(*(folder / f"{name}-{bucket}.parquet" for name in cls._fields))


@dataclass(frozen=True)
class Partials(StageResult):
    """Where the partials of the ledger's months up to the as-of month belong."""

    folders: dict[Month, Path]
    """With a bucket's number added, the name of a cache entry."""
    buckets: int
    opening: Path | None = None
    """The closing balances of the archived month that the first of them follows."""

    def entry(self, month: Month, bucket: int) -> Path:
        return Path(f"{self.folders[month]}-{bucket}")

    def missing_months(self) -> list[Month]:
        return [month for month in self.folders if not self.entry(month, self.buckets - 1).exists()]

    def of(self, month: Month, bucket: int) -> MonthFiles:
        return MonthFiles.inside(self.entry(month, bucket), bucket)

    def read(self, month: Month, bucket: int, columns: list[str]) -> pa.Table:
        """A row a client. An earlier month has the first of these clients, in the same rows."""
        with pq.ParquetFile(self.of(month, bucket).clients, pre_buffer=False) as file:
            return file.read(columns, use_threads=False)

    def client_ids(self, month: Month, bucket: int) -> pa.ChunkedArray:
        return self.read(month, bucket, ["client_id"])["client_id"]

    def files(self, months: Iterable[Month], bucket: int) -> list[Path]:
        return [self.of(month, bucket).clients for month in months if month in self.folders]


def extents(ledger: Ledger) -> dict[str, Extent]:
    tallies = {str(month): ledger.tally(month) for month in ledger.months}
    return {m: Extent(t.rows, f"{t.day_bits:b}"[::-1].index("1") + 1) for m, t in tallies.items()}


def plan_partials(
    settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> Partials:
    """Name each month's folder, and remove those that the ledger has outdated."""
    archive = find_archive(workspace, extents(ledger), as_of.window(settings.longest_window)[0])
    months = [month for month in ledger.months if str(month) > archive.last]
    key = fingerprint(code_fingerprint(*CODE), duckdb.__version__, ledger.buckets)
    features, opening = settings.features, None
    monthly = features.monthly if features.own else None
    key = fingerprint(key, features.money_scale, features.own_channels, monthly)
    if archive.months:
        is_needed = "balance" in ledger.inputs(as_of)
        is_needed &= str(months[0]) not in settings.source.accept_months
        opening = _opening_balances(workspace, archive, months[0], is_needed)
        key = key if opening else fingerprint(key, "without opening balances")
    # Balances carry forward, so each month's key includes the one before. The archived months
    # still count, and so archiving outdates nothing.
    for name, recorded in sorted(archive.months.items()):
        key = fingerprint(key, name, recorded.content)
    root, folders = workspace.cache / "partials", {}
    for month in months:
        key = fingerprint(key, str(month), ledger.checksum(month))
        folders[month] = root / f"{month}-{key}"
    current = {folder.name for folder in folders.values()}
    for entry in root.glob("*"):
        if entry.name.rpartition("-")[0] not in current:
            discard(entry, workspace.scratch)
    return Partials({m: path for m, path in folders.items() if m <= as_of}, ledger.buckets, opening)


def _opening_balances(
    workspace: Workspace, archive: Archive, first: Month, is_needed: bool
) -> Path | None:
    if holder := holders_of_balances(workspace, archive.months).get(archive.last):
        return holder.verified(balances_file(archive.last))
    if not is_needed:
        return None
    raise BanksomError(
        f"The files no longer hold {archive.last}, and no published run has its closing balances, "
        f"so dormant accounts would lose theirs. Put the extracts of {min(archive.months)} to "
        f'{archive.last} back for one run, or add "{first}" to source.accept_months to do without.'
    )


def build_bucket(
    settings: Settings, workspace: Workspace, ledger: Ledger, partials: Partials, bucket: int
) -> None:
    """Build the months that a bucket lacks or that are damaged, in order."""
    months, scratch = list(partials.folders), workspace.scratch
    with reused(connect, settings.resources, scratch) as db, reused(Room) as room:
        for previous, month in zip([None, *months], months, strict=False):
            files = partials.of(month, bucket)
            is_read = month >= months[-1] - settings.longest_window
            if has_entry(partials.entry(month, bucket), scratch, reread=files if is_read else ()):
                continue
            from banksom.features.partials.month import summarise_month  # numba is slow to import

            # Listed first, since another bucket may find their entry damaged and remove it.
            carried, stored = Carried(), ledger.files(month, bucket)
            verify_month(ledger, month, bucket, scratch)
            if previous:
                before = partials.of(previous, bucket)
                carried = Carried.read(before.clients, before.accounts)
            elif partials.opening:
                ledger.open_rows(db, month, bucket)
                carried = Carried.archived(db, partials.opening, partials.buckets, bucket)
            with new_entry(partials.entry(month, bucket), scratch) as folder:
                drafts = MonthFiles.inside(folder, bucket)
                summarise_month(db, room, stored, month, settings, carried, drafts)
                db.view("partials", [drafts.clients])
                db.write("partials/measurements", drafts.measurements)
