"""A campaign list: some of a month's labels, in a file that a spreadsheet opens."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineWorkbook

from banksom.errors import BanksomError
from banksom.io.atomic import replacing
from banksom.io.spreadsheet import write_csv, write_workbook
from banksom.paths import printable
from banksom.workspace.results import Published

# What a spreadsheet that opens a CSV file takes for a number or a date, and writes another way.
RESPELLED_ID = r"^(0\d+|\d{12,}|\d+[eE][-+]?\d+|\d+([-/.:]\d+)+)$"


@dataclass(frozen=True)
class Selection:
    """A client must meet every condition that is given."""

    segments: Sequence[int] = ()
    from_segments: Sequence[int] = ()
    min_confidence: float | None = None
    provisional: bool = False


def select_clients(months: list[Published], wanted: Selection) -> pa.Table:
    """Of the last of `months`."""
    _check(months, wanted)
    labels, names = months[-1].labels(), months[-1].manifest.names.shown
    places = pc.index_in(labels["provisional_segment"], pa.array([*names], pa.int16()))
    labels = labels.append_column("provisional_name", pa.array([*names.values()]).take(places))
    labels = labels.add_column(0, "month", pa.repeat(str(months[-1].month), len(labels)))
    segment = pc.field("provisional_segment" if wanted.provisional else "segment")
    if wanted.provisional:
        labels = labels.filter(segment.is_valid())
    if wanted.segments:
        labels = labels.filter(segment.isin(wanted.segments))
    if wanted.from_segments:
        labels = labels.filter(pc.field("previous_segment").isin(wanted.from_segments))
    if wanted.min_confidence is not None:
        labels = labels.filter(pc.field("confidence") >= wanted.min_confidence)
    return labels


def _check(months: list[Published], wanted: Selection) -> None:
    if wanted.min_confidence is not None and not 0 <= wanted.min_confidence <= 1:
        raise BanksomError("--min-confidence runs from 0 to 1: write 80% as 0.8.")
    if wanted.provisional and (wanted.from_segments or wanted.min_confidence is not None):
        raise BanksomError(
            "A joiner has no earlier segment and no confidence, so --provisional goes only "
            "with --segment."
        )
    _require_segments(months[-1], wanted.segments)
    if wanted.from_segments:
        if not (moves := months[-1].manifest.migration):
            raise BanksomError(
                f"No month was published before {months[-1].month}, so nobody comes from a segment."
            )
        for before in (each for each in months if str(each.month) == moves.previous_month):
            _require_segments(before, wanted.from_segments)


def _require_segments(month: Published, numbers: Sequence[int]) -> None:
    names = month.manifest.names.shown
    if unknown := [number for number in numbers if number not in names]:
        known = "".join(f"\n  {number}  {name}" for number, name in names.items())
        raise BanksomError(f"{month.month} has no segment {unknown[0]}. Its segments are:{known}")


def write_list(rows: pa.Table, target: Path) -> None:
    """Only an earlier list is replaced, and only by a whole new one."""
    kind = target.suffix.lower()
    if kind not in (".csv", ".xlsx"):
        raise BanksomError(f"{printable(target)} must end in .csv or .xlsx.")
    try:
        if target.exists() and _header(target) not in (rows.column_names, []):
            raise BanksomError(
                f"{printable(target)} is there already and is not a list as banksom writes them, "
                "so it was left untouched. Move it, or give --out another name."
            )
        with replacing(target) as draft:
            if kind == ".xlsx":
                write_workbook(rows, draft)
            else:
                # Excel reads UTF-8 only after a byte order mark, which plain letters do not need.
                texts = (column for column in rows.columns if pa.types.is_string(column.type))
                is_plain = all(pc.all(pc.string_is_ascii(x), min_count=0).as_py() for x in texts)
                frame = rows.to_pandas(types_mapper=pd.ArrowDtype)
                write_csv(frame, draft, "utf-8" if is_plain else "utf-8-sig")
    except OSError as error:
        raise BanksomError(f"Cannot write {printable(target)}: {error.strerror}.") from None


def _header(path: Path) -> list[object] | None:
    if not path.stat().st_size:
        return []
    if path.suffix.lower() == ".csv":
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return [*file.readline(1000).rstrip().split(",")]
    try:
        with CalamineWorkbook.from_path(path) as book:
            rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python(nrows=1)
            return [*rows[0]] if rows and len(book.sheet_names) == 1 else None
    except CalamineError:
        return None


def count_fragile_ids(rows: pa.Table) -> int:
    return int(pc.sum(pc.match_substring_regex(rows["client_id"], RESPELLED_ID)).as_py() or 0)
