"""Duplicates: transaction ids that occur more than once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from banksom.io.database import Database, sql_text
from banksom.ledger.extract import Extract
from banksom.ledger.ledger import Part
from banksom.ledger.storage import Tally, is_intact, stored_files, tally, verify_entry, view_rows
from banksom.months import Month
from banksom.workspace.cache import new_entry
from banksom.workspace.fingerprints import fingerprint

IDS_SORTED_AT_ONCE = 40_000_000
SUSPECTS_FOLLOWED = 1_000
_JSON = TypeAdapter(Tally)


def merge_month(
    db: Database,
    month: Month,
    extracts: Sequence[Extract],
    cache: Path,
    scratch: Path,
    *,
    rehash: bool,
) -> Part:
    """Join the files' rows of a month. They are copied only if some of them are duplicates."""
    extracts = [extract for extract in extracts if month.index in extract.tallies]
    folders = tuple(extract.folder / "rows" for extract in extracts)
    key = fingerprint(month.index, sorted(extract.folder.name for extract in extracts))
    total = sum((extract.tallies[month.index] for extract in extracts), Tally())
    part = Part(cache / key, folders, total)
    if not total.ids:
        return part
    if not is_intact(part.entry, scratch, rehash=rehash):
        for rows in folders:
            verify_entry(rows.parent, stored_files(rows, month), scratch)
        with new_entry(part.entry, scratch) as folder:
            merged = _without_duplicates(db, month, part, extracts[0].buckets, folder / "rows")
            (folder / "tally.json").write_bytes(_JSON.dump_json(merged))
    merged = _JSON.validate_json((part.entry / "tally.json").read_bytes())
    return part if merged == total else Part(part.entry, (part.entry / "rows",), merged)


def _without_duplicates(
    db: Database, month: Month, part: Part, buckets: int, target: Path
) -> Tally:
    def files(bucket: int | None = None) -> list[Path]:
        return [file for folder in part.folders for file in stored_files(folder, month, bucket)]

    if not len(_duplicate_hashes(db, files(), part.tally.ids)):
        return part.tally
    for bucket in filter(files, range(buckets)):
        folder = target / f"month={month.index}" / f"bucket={bucket}"
        folder.mkdir(parents=True)
        view_rows(db, "stored", files(bucket))
        db.write("ledger/without_duplicates", folder / "rows.parquet")
    return tally(db, stored_files(target, month))


def shared_ids(db: Database, files: Sequence[Path], ids: int) -> tuple[int, ...]:
    """The hashes of some ids that are on several of these rows."""
    suspects = _duplicate_hashes(db, files, ids).tolist()
    if not suspects:
        return ()
    return tuple(db.frame("ledger/shared_ids", suspects=suspects)["id"].tolist())


def _duplicate_hashes(db: Database, files: Sequence[Path], ids: int) -> np.ndarray:
    """Sorting hashes takes a fraction of the time and memory of grouping by id."""
    view_rows(db, "stored", files)
    slices = 1 + ids // IDS_SORTED_AT_ONCE
    duplicates = []
    for number in range(slices):
        values = {"slices": slices, "slice": number}
        hashes = db.connection.execute(sql_text("ledger/id_hashes"), values).fetchnumpy()["id"]
        ordered = np.asarray(hashes)
        ordered.sort()
        duplicates.append(ordered[1:][ordered[1:] == ordered[:-1]][:SUSPECTS_FOLLOWED])
    return np.concatenate(duplicates)
