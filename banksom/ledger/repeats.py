"""Transaction ids that occur more than once."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from banksom.database import Database, sql_text
from banksom.ledger.extract import Extract
from banksom.ledger.ledger import Part
from banksom.ledger.storage import (
    PARQUET_OPTIONS,
    Tally,
    building,
    fingerprint,
    stored_files,
    tally,
    view_rows,
)
from banksom.months import Month

IDS_SORTED_AT_ONCE = 40_000_000
SUSPECTS_FOLLOWED = 1_000
_JSON = TypeAdapter(Part)


def merge_month(
    db: Database, month: Month, extracts: Sequence[Extract], cache: Path, scratch: Path
) -> Part:
    """Join the files' rows of a month. They are copied only if some of them repeat."""
    extracts = [extract for extract in extracts if month.index in extract.tallies]
    folders = tuple(extract.folder / "rows" for extract in extracts)
    key = fingerprint(month.index, sorted(extract.folder.name for extract in extracts))
    part = Part(key, folders, sum((extract.tallies[month.index] for extract in extracts), Tally()))
    if not part.tally.ids:
        return part
    entry = cache / key
    if not (entry / "part.json").exists():
        with building(entry, scratch) as folder:
            merged = _without_repeats(db, month, part, extracts[0].buckets, folder / "rows")
            (folder / "part.json").write_bytes(_JSON.dump_json(replace(merged, folders=())))
    merged = _JSON.validate_json((entry / "part.json").read_bytes())
    return replace(merged, folders=(entry / "rows",) if merged.tally != part.tally else folders)


def _without_repeats(db: Database, month: Month, part: Part, buckets: int, target: Path) -> Part:
    def files(bucket: int | None = None) -> list[Path]:
        return [file for folder in part.folders for file in stored_files(folder, month, bucket)]

    if not len(_repeated_hashes(db, files(), part.tally.ids)):
        return part
    for bucket in filter(files, range(buckets)):
        folder = target / f"month={month.index}" / f"bucket={bucket}"
        folder.mkdir(parents=True)
        view_rows(db, "stored", files(bucket))
        db.connection.execute(
            f"copy (\n{sql_text('ledger/without_repeats')}\n) to ? ({PARQUET_OPTIONS})",
            [str(folder / "rows.parquet")],
        )
    merged = stored_files(target, month)
    counts = tally(db, merged)
    return replace(part, tally=counts, shared_ids=shared_ids(db, merged, counts.ids))


def shared_ids(db: Database, files: Sequence[Path], ids: int) -> tuple[int, ...]:
    """The hashes of some ids that are on several of these rows."""
    suspects = _repeated_hashes(db, files, ids).tolist()
    if not suspects:
        return ()
    return tuple(db.frame("ledger/shared_ids", suspects=suspects)["id"].tolist())


def _repeated_hashes(db: Database, files: Sequence[Path], ids: int) -> np.ndarray:
    """Sorting hashes takes a fraction of the time and memory of grouping by id."""
    view_rows(db, "stored", files)
    slices = 1 + ids // IDS_SORTED_AT_ONCE
    repeated = []
    for number in range(slices):
        values = {"slices": slices, "slice": number}
        hashes = db.connection.execute(sql_text("ledger/id_hashes"), values).fetchnumpy()["id"]
        ordered = np.asarray(hashes)
        ordered.sort()
        repeated.append(ordered[1:][ordered[1:] == ordered[:-1]][:SUSPECTS_FOLLOWED])
    return np.concatenate(repeated)
