"""Text files. Python finds the dialect and counts the lines; DuckDB's sniffer is never used."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path
from banksom.io.reading import layout
from banksom.io.reading.layout import Record
from banksom.io.reading.plain_text import MAX_LINE_BYTES, plain_text, read_blocks, write_text
from banksom.io.reading.quotes import Quoting
from banksom.io.reading.table import SAMPLE_ROWS, Line, Table, check_width, sample_records
from banksom.settings.source import FileFormat

DELIMITERS = ",;\t|"
MAX_MALFORMED_ROWS = 100_000

csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))


def open_delimited(
    db: Database,
    path: Path,
    name: str,
    file_format: FileFormat,
    expected: Sequence[str],
    scratch: Path,
) -> Table:
    text = plain_text(path, name, file_format.encoding, scratch)
    head, tail = text.ends()
    fits = {d: _fit(head, d, expected) for d in file_format.delimiter or DELIMITERS}
    delimiter = max(fits, key=fits.__getitem__)
    quoting = Quoting(name, delimiter, max(fits[delimiter][-1], 1), file_format.quotes)
    if text.has_quotes and not all(map(quoting.is_plain, read_blocks(text.path, name))):
        rewritten = quoting.rewrite(read_blocks(text.path, name))
        text = write_text(rewritten, scratch / "quoted.txt", name)
        head, tail = text.ends()
    records = list(islice(split_records(io.StringIO(head), delimiter), SAMPLE_ROWS))
    at = layout.find_header(records[: 2 * layout.MAX_TITLE_ROWS], expected)
    if at is None:
        raise BanksomError(f"{name} is empty. Deliver it again, or leave it out.")
    layout.check_title(name, dict(enumerate(records[:at], 1)), records[at + 1 :])
    header = [cell.strip() for cell in records[at]]
    check_width(name, len(header))
    below = text.lines - at - 1
    last = (
        list(split_records(tail.split("\n")[-min(below, SAMPLE_ROWS) :], delimiter))
        if below
        else []
    )
    sample_records(db, [*records[at + 1 :], *last], len(header))
    db.connection.execute("drop table if exists reject_errors; drop table if exists reject_scans")
    db.connection.read_csv(
        literal_path(text.path),
        columns={f"c{i}": "varchar" for i in range(len(header))},
        auto_detect=False,
        header=False,
        skiprows=at + 1,
        sep=delimiter,
        quotechar='"',
        escapechar='"',
        compression="none",
        hive_partitioning=False,
        store_rejects=True,
        rejects_limit=MAX_MALFORMED_ROWS * 10,
    ).create_view("cells")

    def lines() -> Iterator[Line]:
        malformed = _malformed(db, name)

        def read() -> Iterator[Line]:
            with text.path.open(encoding="utf-8-sig") as file:
                for number, cells in islice(
                    enumerate(split_records(file, delimiter), 1), at + 1, None
                ):
                    if cells:
                        yield Line(number, cells, number not in malformed)

        return read()

    is_cut = not text.ends_with_newline and is_unfinished(last, tail, len(header))
    return Table(
        name=name,
        header=header,
        types=["VARCHAR"] * len(header),
        rows=text.filled_lines - sum(map(bool, records[: at + 1])),
        tail=[record for record in last if record][-layout.MAX_FOOTER_ROWS :],
        outside={"title": sum(bool(layout.filled(record)) for record in records[:at])},
        lines=lines,
        count_malformed=lambda: len(_malformed(db, name)),
        delimiter=delimiter,
        cut_off_at=text.lines if is_cut else None,
    )


def split_records(lines: Iterable[str], delimiter: str) -> Iterator[Record]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")


def _fit(head: str, delimiter: str, expected: Sequence[str]) -> tuple[int, int, int]:
    """How well a delimiter explains the start of the file: names found, rows that fit, width."""
    records = list(islice(split_records(io.StringIO(head), delimiter), 2 * layout.MAX_TITLE_ROWS))
    at = layout.find_header(records, expected)
    if at is None or len(layout.filled(records[at])) < 2:
        return 0, 0, 0
    width = len(records[at])
    fitting = sum(layout.fits(record, width) for record in records[at:])
    return layout.count_named(records[at], expected), fitting, width


def is_unfinished(last: list[Record], tail: str, width: int) -> bool:
    """Whether a last line that has no line ending stops before its end."""
    if not last or not layout.filled(last[-1]) or layout.is_total(last[-1], width):
        return False
    line = tail.rpartition("\n")[2]
    if len(last[-1]) < width or (line.count('"') % 2 and line.count('"') > 1):
        return True
    # A cut in the last cell shows only if all the rows before end in the same number of decimals.
    endings = [re.search(r"[.,]\d+$", record[-1]) for record in last if len(record) == width]
    lengths = [len(ending[0]) if ending else 0 for ending in endings]
    return len(lengths) > 20 and len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0]


def _malformed(db: Database, name: str) -> set[int]:
    found = db.connection.execute("select distinct line from reject_errors").fetchall()
    if len(found) > MAX_MALFORMED_ROWS:
        raise BanksomError(
            f"{name}: over {MAX_MALFORMED_ROWS:,} rows, from line {min(found)[0]:,} on, do not "
            "have the header's columns. Check the file's quotes, or set source.delimiter."
        )
    return {line for (line,) in found}
