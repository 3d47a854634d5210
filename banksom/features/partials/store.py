"""The cache of partials: a folder a month, named after everything that it depends on."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from banksom.io.database import connect
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.records import StageResult
from banksom.settings import Settings
from banksom.workspace import Workspace
from banksom.workspace.fingerprints import code_fingerprint, fingerprint


@dataclass(frozen=True)
class Partials(StageResult):
    """Where the partials of the ledger's months up to the as-of month belong."""

    folders: dict[Month, Path]
    buckets: int

    def file(self, month: Month, bucket: int) -> Path:
        return self.folders[month] / f"clients-{bucket}.parquet"

    def accounts(self, month: Month, bucket: int) -> Path:
        return self.folders[month] / f"accounts-{bucket}.parquet"

    def files(self, months: Iterable[Month], bucket: int) -> list[Path]:
        return [self.file(month, bucket) for month in months if month in self.folders]

    def unbuilt_buckets(self) -> list[int]:
        return [
            bucket
            for bucket in range(self.buckets)
            if not all(self.is_built(month, bucket) for month in self.folders)
        ]

    def is_built(self, month: Month, bucket: int) -> bool:
        return self.file(month, bucket).exists() and self.accounts(month, bucket).exists()


def plan_partials(
    settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> Partials:
    """Name each month's folder, and remove those that the ledger has outdated."""
    root = workspace.cache / "partials"
    code = code_fingerprint("sql/partials/*.sql", "features/partials/*.py")
    key = fingerprint(code, settings.features.money_scale, ledger.buckets)
    folders = {}
    for month in ledger.months:
        # Balances carry forward, so each month's key includes the one before.
        key = fingerprint(key, month, ledger.checksum(month))
        folders[month] = root / f"{month}-{key}"
    for outdated in set(root.glob("*")) - set(folders.values()):
        shutil.rmtree(outdated)
    return Partials({m: folder for m, folder in folders.items() if m <= as_of}, ledger.buckets)


def build_bucket(
    settings: Settings, workspace: Workspace, ledger: Ledger, partials: Partials, bucket: int
) -> None:
    """Build the months that a bucket lacks, in order."""
    from banksom.features.partials.month import summarise_month  # numba is slow to import

    months = list(partials.folders)
    for previous, month in zip([None, *months], months, strict=False):
        if partials.is_built(month, bucket):
            continue
        with (
            tempfile.TemporaryDirectory(dir=workspace.scratch) as unfinished,
            connect(settings.resources, workspace.scratch) as db,
        ):
            ledger.open_rows(db, month, bucket)
            if previous is None:
                db.define("partials/no_previous_month")
            else:
                db.view("previous_partials", [partials.file(previous, bucket)])
                db.view("previous_accounts", [partials.accounts(previous, bucket)])
            clients, accounts = Path(unfinished, "clients"), Path(unfinished, "accounts")
            summarise_month(db, month, settings.features.money_scale, clients, accounts)
            partials.folders[month].mkdir(parents=True, exist_ok=True)
            accounts.replace(partials.accounts(month, bucket))
            clients.replace(partials.file(month, bucket))


def build_partials(
    settings: Settings, workspace: Workspace, ledger: Ledger, as_of: Month
) -> Partials:
    partials = plan_partials(settings, workspace, ledger, as_of)
    for bucket in partials.unbuilt_buckets():
        build_bucket(settings, workspace, ledger, partials, bucket)
    return partials
