"""Duplicates: transaction ids that occur more than once."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from banksom.io.database import Database, sql_text
from banksom.ledger.extract import Extract
from banksom.ledger.ledger import Part
from banksom.ledger.storage import (
    Tally,
    is_intact,
    stored_files,
    verify_entry,
    view_rows,
    view_without_ids,
)
from banksom.ledger.writing import write_partitions
from banksom.months import Month
from banksom.settings.resources import Resources
from banksom.workspace.cache import new_entry
from banksom.workspace.fingerprints import fingerprint

IDS_SORTED_AT_ONCE = 40_000_000
SUSPECTS_FOLLOWED = 1_000
_JSON = TypeAdapter(Tally)


def merge_month(
    db: Database,
    resources: Resources,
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
            merged = _without_duplicates(db, resources, month, part, extracts, folder / "rows")
            (folder / "tally.json").write_bytes(_JSON.dump_json(merged))
    merged = _JSON.validate_json((part.entry / "tally.json").read_bytes())
    return part if merged == total else Part(part.entry, (part.entry / "rows",), merged)


def _without_duplicates(
    db: Database,
    resources: Resources,
    month: Month,
    part: Part,
    extracts: Sequence[Extract],
    target: Path,
) -> Tally:
    def files(bucket: int | None = None) -> list[Path]:
        return [file for folder in part.folders for file in stored_files(folder, month, bucket)]

    if not len(_duplicate_hashes(db, files(), part.tally.ids)):
        return part.tally
    columns = [*dict.fromkeys(name for extract in extracts for name in extract.columns)]
    query, total = sql_text("ledger/without_duplicates"), Tally()
    for bucket in filter(files, range(extracts[0].buckets)):
        view_rows(db, "stored", files(bucket))
        values: dict[str, Any] = {"month": month.index, "bucket": bucket}
        written = write_partitions(db, resources, query, columns, target, **values)
        total += written.tallies[month.index]
    return total


def shared_ids(db: Database, files: Sequence[Path], ids: int) -> tuple[int, ...]:
    """The hashes of some ids that are on several of these rows."""
    suspects = _duplicate_hashes(db, files, ids).tolist()
    if not suspects:
        return ()
    return tuple(db.frame("ledger/shared_ids", suspects=suspects)["id"].tolist())


def _duplicate_hashes(db: Database, files: Sequence[Path], ids: int) -> np.ndarray:
    """Sorting hashes takes a fraction of the time and memory of grouping by id."""
    view_without_ids(db, "stored", files)
    slices = 1 + ids // IDS_SORTED_AT_ONCE
    duplicates = []
    for number in range(slices):
        values = {"slices": slices, "slice": number}
        hashes = db.connection.execute(sql_text("ledger/id_hashes"), values).fetchnumpy()["id"]
        ordered = np.asarray(hashes)
        ordered.sort()
        duplicates.append(ordered[1:][ordered[1:] == ordered[:-1]][:SUSPECTS_FOLLOWED])
    return np.concatenate(duplicates)
