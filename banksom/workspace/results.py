"""A published month, as later months read it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from banksom.errors import BanksomError
from banksom.months import Month
from banksom.workspace.fingerprints import file_sha256
from banksom.workspace.manifest import MANIFEST_FILE, Manifest, read_manifest

if TYPE_CHECKING:
    import pyarrow as pa

LABELS_FILE = "labels.parquet"
NOT_ELIGIBLE_FILE = "not_eligible.parquet"
PROFILES_FILE = "profiles.csv"


@dataclass(frozen=True)
class Published:
    month: Month
    folder: Path

    @cached_property
    def manifest(self) -> Manifest:
        if manifest := read_manifest(self.folder):
            return manifest
        raise self._damaged(MANIFEST_FILE)

    def verified(self, name: str) -> Path:
        """One of its files, if that is as it was published."""
        if not self.is_whole(name):
            raise self._damaged(name)
        return self.folder / name

    def of_published_size(self, name: str) -> Path:
        """As `verified`, for a reader of a few rows, who cannot wait for the whole file's hash."""
        path, stored = self.folder / name, self.manifest.files.get(name)
        if not (stored and path.is_file() and path.stat().st_size == stored.bytes):
            raise self._damaged(name)
        return path

    def labels(self) -> "pa.Table":
        """With today's columns, also for a month of release 0.1.0."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        labels = pq.read_table(self.verified(LABELS_FILE))
        if "provisional_segment" in labels.column_names:
            return labels
        return labels.append_column("provisional_segment", pa.nulls(len(labels), pa.int16()))

    def is_whole(self, name: str) -> bool:
        path, stored = self.folder / name, self.manifest.files.get(name)
        return stored is not None and path.is_file() and file_sha256(path) == stored.sha256

    def _damaged(self, name: str) -> BanksomError:
        return BanksomError(
            f"{self.folder / name} is missing or damaged, and later months carry on from it. "
            f"Restore it from a backup, or remove {self.folder} and run {self.month} again."
        )
