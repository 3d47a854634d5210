"""What python-calamine does not tell of a workbook: its size, date system and unworked formulas."""

import re
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from banksom.errors import BanksomError

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 30_000_000
_CELL = rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)"""
_FORMULA = re.compile(
    _CELL + rb"[^>]*(?<!/)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[\w:]+>)\s*"
    rb"(<(?:\w+:)?(?:v|is)\b[^>]*>([^<]*))?(?=<)"
)
# Where each format says that its days count from 1904: xlsx, xlsb and ods.
_FLAGS_1904 = {
    "xl/workbook.xml": rb"""date1904=["'](?:1|true)""",
    "xl/workbook.bin": rb"(?s)\x99\x01[\x0c-\x7f][\x01\x09\x21\x29\x41\x61\x81\xa1]..\x00",
    "content.xml": rb"""null-date[^>]*date-value=["']1904""",
}
# An xls file is a row of records, each with its code and length.
_XLS_START = re.compile(rb"(?s)\x09\x08.\x00\x00[\x05\x06]\x05\x00")
_NEW_PART, _DATE_MODE, _XLS_FORMULA = 0x809, 0x22, 0x06
_EMPTY_RESULT = b"\x03\x00\x00\x00\x00\x00\xff\xff"


def check_size(path: Path, name: str) -> None:
    """A sheet is read into memory as a rectangle, out to its farthest cell."""
    too_large = BanksomError(
        f"{name} is too large: the limits for a workbook are {MAX_UNPACKED_BYTES // 10**6:,} MB "
        f"unpacked and {MAX_CELLS:,} cells, out to the farthest one. Save it as CSV."
    )
    if not zipfile.is_zipfile(path):
        if path.stat().st_size > MAX_UNPACKED_BYTES:
            raise too_large
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise too_large
        sheets = [member for member in archive.namelist() if "worksheets/" in member]
        if sum(_area(archive, member) for member in sheets) > MAX_CELLS:
            raise too_large


def counts_from_1904(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        modes = (body for code, body in _xls_records(path.read_bytes()) if code == _DATE_MODE)
        return next(modes, b"") == b"\x01\x00"
    with zipfile.ZipFile(path) as archive:
        members = _FLAGS_1904.keys() & archive.namelist()
        return any(re.search(_FLAGS_1904[member], archive.read(member)) for member in members)


def formulas_without_value(path: Path, sheet: str, number: int) -> set[tuple[int, int]]:
    """The row and column of each formula that the file's writer did not work out, all from 0."""
    if not zipfile.is_zipfile(path):
        return _xls_formulas(path.read_bytes(), number)
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return set()
        values = {}
        for block in _blocks(archive, _member(archive, sheet)):
            for match in _FORMULA.finditer(block) if re.search(rb"[<:]f[ >/]", block) else ():
                letters, row, stored, value = match.groups()
                is_empty_text = stored and re.match(rb"""[^>]*\bt=["'](str|inlineStr)""", match[0])
                values[int(row) - 1, _column(letters) - 1] = value or is_empty_text
        # XlsxWriter stores 0 for every formula, and asks Excel to work them out on opening.
        is_deferred = b"fullCalcOnLoad" in archive.read("xl/workbook.xml")
    if is_deferred and all(value == b"0" for value in values.values()):
        return set(values)
    return {cell for cell, value in values.items() if not value}


def _xls_formulas(data: bytes, number: int) -> set[tuple[int, int]]:
    """xlwt stores an empty text for every formula."""
    part, results = -2, {}  # a part for the workbook comes before those of the sheets
    for code, body in _xls_records(data) if _EMPTY_RESULT in data else ():
        part += code == _NEW_PART
        if code == _XLS_FORMULA and part == number and len(body) >= 14:
            results[struct.unpack_from("<HH", body)] = body[6:14]
    return set(results) if {*results.values()} == {_EMPTY_RESULT} else set()


def _xls_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = start.start() if (start := _XLS_START.search(data)) else len(data)
    while position + 4 <= len(data):
        code, length = struct.unpack_from("<HH", data, position)
        position += 4 + length
        yield code, data[position - length : position]


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entry = {entry.get("name"): entry for entry in book.iterfind("{*}sheets/*")}[sheet]
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    return str(PurePosixPath("/xl", targets[link]).relative_to("/"))


def _area(archive: zipfile.ZipFile, member: str) -> int:
    letters, height = {b"A"}, 0
    for block in _blocks(archive, member):
        if cells := re.findall(_CELL, block):
            letters.update(column for column, _ in cells)
            height = max(height, *(int(row) for _, row in cells[-2:]))
    return height * max(map(_column, letters))


def _blocks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """A sheet's XML in blocks that end with a row."""
    with archive.open(member) as file:
        rest = b""
        while more := file.read(1 << 22):
            block, end, rest = (rest[-(1 << 22) :] + more).rpartition(b"row>")
            yield block + end if end else rest


def _column(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])))
