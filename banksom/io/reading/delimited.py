"""Text files. Python settles the dialect and counts the lines; DuckDB's sniffer is never used."""

import codecs
import csv
import gzip
import io
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from banksom.errors import BanksomError
from banksom.io.database import Database, literal_path
from banksom.io.reading import layout
from banksom.io.reading.layout import Record
from banksom.io.reading.table import SAMPLE_ROWS, Line, Table, check_width, sample_records
from banksom.settings.source import FileFormat

DELIMITERS = ",;\t|"
MAX_LINE_BYTES = 1 << 20
MAX_MALFORMED_ROWS = 100_000
GZIP_MAGIC = b"\x1f\x8b"
FREE_BYTES_KEPT = 1 << 28

csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_LINE_BYTES))


@dataclass(frozen=True)
class _Text:
    path: Path
    """UTF-8 with one kind of line ending."""
    lines: int
    """Up to the last that is not empty."""
    ends_with_newline: bool


def open_delimited(
    db: Database,
    path: Path,
    name: str,
    spelling: FileFormat,
    expected: Sequence[str],
    scratch: Path,
) -> Table:
    text = _plain_text(path, name, spelling.encoding, scratch)
    head, tail = _ends(text.path)
    delimiter = spelling.delimiter or max(DELIMITERS, key=lambda d: _fit(head, d, expected))
    numbered = list(islice(_records(io.StringIO(head), delimiter), SAMPLE_ROWS))
    records = [record for _, record in numbered]
    at = layout.find_header(records[: 2 * layout.MAX_TITLE_ROWS], expected)
    if at is None:
        raise BanksomError(f"{name} is empty. Deliver it again, or leave it out.")
    header = [cell.strip() for cell in records[at]]
    check_width(name, len(header))
    # Quotes pair up wrongly if the tail starts inside a field, so it is split line by line.
    last = [next(_records([line], delimiter))[1] for line in tail.split("\n")[-SAMPLE_ROWS:]]
    header_end = numbered[at + 1][0] - 1 if at + 1 < len(records) else text.lines
    rows = max(text.lines - header_end, 0)
    last = last[-rows:] if rows else []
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

    def data() -> Iterator[tuple[int, tuple[int, Record]]]:
        with text.path.open(encoding="utf-8-sig") as file:
            try:
                yield from islice(enumerate(_records(file, delimiter), 1), at + 1, None)
            except csv.Error:
                raise BanksomError(
                    f"{name} has a quote that is never closed. Export it again."
                ) from None

    def lines() -> Iterator[Line]:
        malformed = _malformed(db, name)
        return (Line(n, cells, i not in malformed) for i, (n, cells) in data() if cells)

    is_cut = not text.ends_with_newline and _is_unfinished(last, tail, len(header))
    return Table(
        name=name,
        header=header,
        types=["VARCHAR"] * len(header),
        rows=rows,
        tail=[record for record in last if record][-layout.MAX_FOOTER_ROWS :],
        recount=lambda: sum(1 for _, (_, cells) in data() if cells),
        lines=lines,
        count_malformed=lambda: len(_malformed(db, name)),
        delimiter=delimiter,
        cut_off_at=text.lines if is_cut else None,
    )


def _records(lines: Iterator[str] | list[str], delimiter: str) -> Iterator[tuple[int, Record]]:
    """Each record with the line that it starts on."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    start = 1
    for record in reader:
        yield start, record or ([] if reader.line_num == start else [""])
        start = reader.line_num + 1


def _fit(head: str, delimiter: str, expected: Sequence[str]) -> tuple[int, int, int]:
    """How well a delimiter explains the start of the file; more is better."""
    numbered = islice(_records(io.StringIO(head), delimiter), 2 * layout.MAX_TITLE_ROWS)
    records = [record for _, record in numbered]
    at = layout.find_header(records, expected)
    if at is None or len(layout.filled(records[at])) < 2:
        return 0, 0, 0
    width = len(records[at])
    fitting = sum(len(record) >= width and not any(record[width:]) for record in records[at:])
    return layout.count_named(records[at], expected), fitting, width


def _is_unfinished(last: list[Record], tail: str, width: int) -> bool:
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


def _ends(path: Path) -> tuple[str, str]:
    """The whole lines among the first and the last bytes."""
    size, length = path.stat().st_size, 2 * MAX_LINE_BYTES
    with path.open("rb") as file:
        head = file.read(length)
        file.seek(max(size - length, 0))
        tail = file.read()
    if size > length:
        head, tail = head.rpartition(b"\n")[0], tail.partition(b"\n")[2]
    first, last = (part.decode("utf-8-sig").replace("\r\n", "\n") for part in (head, tail))
    return first, last.rstrip("\n")


def _plain_text(path: Path, name: str, encoding: str, scratch: Path) -> _Text:
    with path.open("rb") as file:
        is_packed = file.read(2) == GZIP_MAGIC
    if not is_packed and encoding == "utf-8" and (text := _survey(path, name)):
        return text
    copy = scratch / "plain.txt"
    try:
        with (
            (gzip.open if is_packed else open)(path, "rt", encoding=encoding) as source,
            copy.open("w", encoding="utf-8", newline="\n") as target,
        ):
            while block := source.read(MAX_LINE_BYTES):
                if len(block) == MAX_LINE_BYTES and "\n" not in block:
                    break  # the survey refuses it, before the rest is unpacked
                if shutil.disk_usage(scratch).free < FREE_BYTES_KEPT:
                    raise BanksomError(f"The disk of {scratch} is too full to unpack {name}.")
                target.write(block)
            target.write(block * 2)
    except UnicodeError:
        raise _wrong_encoding(name, encoding) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BanksomError(f"{name} is cut off or damaged. Have it delivered again.") from None
    text = _survey(copy, name)
    assert text is not None
    return text


def _survey(path: Path, name: str) -> _Text | None:
    """Check the bytes and count the lines. None means that the line endings need evening out."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    newlines = returns = line_length = 0
    last = b""
    with path.open("rb") as file:
        while block := file.read(MAX_LINE_BYTES):
            if block.endswith(b"\r"):
                block += file.read(1)
            if b"\0" in block:
                raise _wrong_encoding(
                    name, "utf-8", newlines + block.count(b"\n", 0, block.find(0))
                )
            try:
                if not block.isascii() or decoder.getstate()[0]:
                    decoder.decode(block)
            except UnicodeDecodeError as error:
                before = newlines + block.count(b"\n", 0, error.start)
                raise _wrong_encoding(name, "utf-8", before) from None
            codes = np.frombuffer(block, np.uint8)
            is_newline = codes == ord("\n")
            if b"\r" in block:
                is_return = codes == ord("\r")
                if is_return[-1] or (is_return[:-1] & ~is_newline[1:]).any():
                    return None
                returns += int(np.count_nonzero(is_return))
            first = block.find(b"\n")
            if line_length + (first if first >= 0 else len(block)) > MAX_LINE_BYTES:
                raise BanksomError(
                    f"{name}, line {newlines + 1:,} is longer than the limit of 1 MB. "
                    "Export the file as CSV, with a line for each row."
                )
            line_length = len(block) - block.rfind(b"\n") - 1 + (line_length if first < 0 else 0)
            newlines += int(np.count_nonzero(is_newline))
            last = last[-100:] + block[-1000:]
    if decoder.getstate()[0]:
        raise BanksomError(f"{name} is cut off in line {newlines + 1:,}. Have it delivered again.")
    if returns not in (0, newlines):
        return None
    trailing = last[len(last.rstrip(b"\r\n")) :].count(b"\n")
    return _Text(path, newlines - trailing + 1, trailing > 0)


def _wrong_encoding(name: str, encoding: str, lines_before: int | None = None) -> BanksomError:
    where = name if lines_before is None else f"{name}, line {lines_before + 1:,}"
    return BanksomError(
        f"{where} is not text in the encoding {encoding}. Save the file as UTF-8, or set "
        'source.encoding, such as "cp1252" (Windows) or "utf-16" (Excel\'s Unicode text).'
    )
