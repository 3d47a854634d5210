"""Dates and times as people write them. Day and month are told apart from the whole column."""

import calendar
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import available_timezones

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.month_names import ENGLISH, read_month_names, zone_of
from banksom.io.reading.numbers import AmbiguousError
from banksom.io.reading.table import Table, literal

FIRST_YEAR, LAST_YEAR = 1950, 2099
DAYS_TO_1904 = 1462
MAX_SHAPES = 50_000
MAX_FORMATS = 24
ORDERS = ("dmy", "mdy", "ymd")
# Dates that are counts from an origin.
COUNTS = {
    "excel": "timestamp '1899-12-30' + to_seconds(round({} * 86400)::bigint)",
    "epoch": "make_timestamp(({} * 1e6)::bigint)",
    "epoch_ms": "make_timestamp(({} * 1e3)::bigint)",
}
_COUNT_SHAPES = {"excel": r"[2-6]\d{4}(\.\d+)?", "epoch": r"1\d{9}(\.\d+)?", "epoch_ms": r"1\d{12}"}
_TIME = re.compile(r"(?P<gap>T|,? +|_)\d\d?:\d\d(?P<s>:\d\d(?P<f>[.,]\d+)?)?(?P<p> ?[AaPp][Mm])?$")
_WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f]){3,}")
_DAY = re.compile(
    rf"(?P<weekday>{_WEEKDAY})?"
    r"(?P<a>\d{1,4}|[A-Za-z]{3,9})(?P<x>(?:st|nd|rd|th| de)?[-/., ]+|(?<=\d)(?=[A-Z]))"
    r"(?P<b>\d{1,2}|[A-Za-z]{3,9})(?P<y>(?:st|nd|rd|th|\.? de)?[-/., ]+|(?<=[A-Za-z])(?=\d))"
    r"(?P<c>\d{1,4})(?P<end>\.?)"
)
_COMPACT = re.compile(r"(?P<day>\d{5,8}|\d{8}(?=\d{6}$))(?P<time>[T ]?\d{6})?")


@dataclass(frozen=True)
class Dates:
    formats: tuple[str, ...]
    """Formats for strptime, or the name of one of COUNTS."""
    has_offsets: bool = False
    is_universal: bool = False
    """Its times are in UTC, and so perhaps not the bank's."""
    month_names: tuple[tuple[str, str], ...] = ()
    """Each name that strptime does not know, with the English one that stands in for it."""


def timestamp_sql(table: Table, column: int, dates: Dates, zone: str | None) -> str:
    """SQL for the bank's local time. Without a zone, that is the time as it is written."""
    if column in table.zones:
        zone = zone or table.zones[column]
        if table.types[column] == "TIMESTAMP WITH TIME ZONE" and zone in available_timezones():
            return f"timezone({literal(zone)}, c{column})"  # one conversion in place of three
        return _in_zone(f"c{column}::timestamp", zone)
    if is_temporal(table.types[column]):
        return f"try_cast(c{column} as timestamp)"
    text = table.text(column)
    if dates.formats and dates.formats[0] in COUNTS:
        count = f"try_cast({text} as double)"
        if dates.formats[0] == "excel" and table.counts_from_1904:
            count = f"({count} + {DAYS_TO_1904})"
        moment = f"try({COUNTS[dates.formats[0]].format(count)})"
        return _in_zone(moment, zone) if zone and dates.is_universal else moment
    if not dates.formats:
        return "null::timestamp"
    for name, english in dates.month_names:
        text = f"replace({text}, {literal(name)}, '{english}')"
    is_compact = any(re.match("%[dmyY]%", form) for form in dates.formats)
    if is_compact:
        # A date kept as a number has lost its leading zero.
        text = f"case when length({text}) in (5, 7) then '0' || {text} else {text} end"
    formats = f"[{', '.join(map(literal, dates.formats))}]"
    if not dates.has_offsets:
        moment = f"try_strptime({text}, {formats})"
        if table.is_text(column) and not is_compact and not dates.month_names:
            moment = f"coalesce(try_strptime(c{column}, {formats}), {moment})"  # spares the trim
        return f"{moment}::timestamp"
    written = f"try_strptime(without_offset({text}), {formats})::timestamp"
    if zone is None:
        return written
    local = _in_zone(f"{written} - to_minutes(offset_minutes(offset_of({text})))", zone)
    return f"case when offset_of({text}) = '' then {written} else {local} end"


def is_temporal(kind: str) -> bool:
    return kind.startswith(("DATE", "TIMESTAMP"))


def _in_zone(universal: str, zone: str) -> str:
    if zone == "UTC":
        return universal
    if zone in available_timezones():
        return f"local_time({universal}, {literal(zone)})"
    return f"{universal} + to_minutes(offset_minutes({literal(zone)}))"


def find_dates(
    db: Database,
    table: Table,
    view: str,
    column: int,
    *,
    date_format: str | None = None,
    zone: str | None = None,
    elsewhere: Collection[str] = (),
) -> Dates:
    """Work out how a column is written. The formats used `elsewhere` may break a tie."""
    where = f"{table.name}, column {table.header[column]!r}"
    if column in table.doubtful_zones and zone not in (None, "UTC") and date_format != "epoch":
        raise BanksomError(
            f"{where} has INT96 times, which do not say whether they are in UTC. If they are, set "
            'source.date_format = "epoch". If they are local, remove source.timezone.'
        )
    if is_temporal(table.types[column]):
        return Dates((), is_universal=table.zones.get(column) in ("UTC", "+00:00", "Etc/UTC"))
    if date_format in COUNTS:
        return Dates((date_format,), is_universal=date_format != "excel")
    shapes, offsets = _shapes(db, view, table.text(column))
    month_names = _month_names(shapes, date_format, zone, where)
    shapes = _in_english(shapes, month_names)
    if zone is None and offsets and max(offsets) - min(offsets) > 60:
        raise AmbiguousError(
            f"{where} has times from several time zones. Name the bank's own, such as "
            'source.timezone = "Africa/Johannesburg".',
            "timezone",
            ("UTC", "any zone, such as Africa/Johannesburg"),
        )
    stated = _stated_order(date_format)
    readings = {name: _read(shapes, name) for name in ([stated] if stated else [*ORDERS, *COUNTS])}
    best = _best(readings, shapes)
    if len({tuple(day for _, day in readings[name].values()) for name in best}) > 1:
        known = [name for name in best if _formats(readings[name], shapes)[0] in elsewhere]
        if len(known) != 1:
            choices = [_formats(readings[name], shapes)[0] for name in best]
            raise AmbiguousError(
                f"{where}: the dates can be read in more than one way, as 01/02/25 can. "
                f"Set source.date_format to {' or '.join(map(json.dumps, choices))}.",
                "date_format",
                choices,
            )
        best = known
    if _is_half_swapped(readings[best[0]]):
        if view == "sampled_cells":  # the two ends of a sound file may look so
            return find_dates(
                db, table, "cells", column, date_format=date_format, zone=zone, elsewhere=elsewhere
            )
        raise BanksomError(
            f"{where} has dates up to the 12th and text for later days, as when a spreadsheet has "
            "swapped day and month. Use the file from before it was opened in the spreadsheet, "
            "or import this column as text."
        )
    formats = _formats(readings[best[0]], shapes)
    if date_format:
        stated_format = _checked(date_format)
        formats = (stated_format.replace("%B", "%b") if month_names else stated_format, *formats)
    if best[0] in COUNTS and readings[best[0]]:
        return Dates((best[0],), is_universal=best[0] != "excel")
    # A two-digit year must be tried first: %Y would read 25 as the year 25.
    in_order = sorted(dict.fromkeys(formats), key=lambda form: "%y" not in form)
    return Dates(tuple(in_order), bool(offsets), offsets == {0}, month_names)


def any_dates(
    db: Database, table: Table, view: str, column: int, date_format: str | None = None
) -> Dates:
    """Any one reading of the column, where a wrong choice would do no harm."""
    try:
        return find_dates(db, table, view, column, zone="UTC", date_format=date_format)
    except AmbiguousError as error:
        if error.setting == "timezone":
            return find_dates(
                db, table, view, column, zone=error.choices[0], date_format=date_format
            )
        return find_dates(db, table, view, column, zone="UTC", date_format=error.choices[0])


def _shapes(db: Database, view: str, text: str) -> tuple[dict[str, int], set[int]]:
    """Each day with each way of writing a time, and how often; and the offsets from UTC."""
    db.connection.sql(f"select {text} as cell from {view}").create_view("written")
    found = db.arrow("reading/date_shapes", max_shapes=MAX_SHAPES).to_pylist()
    shapes: Counter[str] = Counter()
    for row in found:
        shapes[row["cell"]] += row["count_cells"]
    return shapes, {row["minutes"] for row in found} - {None}


def _month_names(
    shapes: dict[str, int], date_format: str | None, zone: str | None, where: str
) -> tuple[tuple[str, str], ...]:
    """For `Dates.month_names`. The longest come first, since one may hold another."""
    words: Counter[str] = Counter()
    for cell, count in shapes.items():
        day = _TIME.sub("", re.sub(f"^{_WEEKDAY}", "", cell))
        is_stated = "%b" in (date_format or "").lower() and any(map(str.isdigit, day))
        if is_stated or _DAY.fullmatch(_WORD.sub("Jan", day)):
            words.update(dict.fromkeys(_WORD.findall(day), count))
    if {word.title() for word in words} <= {*ENGLISH, *calendar.month_name}:
        return ()
    readings = read_month_names(words, zone)
    if len(readings) > 1:
        zones = [*map(zone_of, readings)]
        fault = (
            f"{where}: a month's name means different months in the languages "
            f"{' and '.join(readings)}. The bank's country tells them apart, so set "
            f"source.timezone to {' or '.join(map(json.dumps, zones))}, or export month numbers."
        )
        raise AmbiguousError(fault, "timezone", zones) if zone not in zones else BanksomError(fault)
    (months,) = readings.values()
    longest_first = sorted(months, key=lambda word: (-len(word), word))
    pairs = ((word, ENGLISH[months[word] - 1]) for word in longest_first)
    return tuple((word, english) for word, english in pairs if word != english)


def _in_english(shapes: dict[str, int], month_names: Sequence[tuple[str, str]]) -> dict[str, int]:
    translated: Counter[str] = Counter()
    for cell, count in shapes.items():
        for name, english in month_names:
            cell = cell.replace(name, english)
        translated[cell] += count
    return translated


Reading = dict[str, tuple[str, datetime]]


def _read(shapes: dict[str, int], order: str) -> Reading:
    """The format and moment of each cell that makes sense in this order."""
    reading = {}
    for cell in shapes:
        if order in COUNTS:
            if re.fullmatch(_COUNT_SHAPES[order], cell):
                days = float(cell) if order == "excel" else 25569 + int(cell[:10]) / 86400
                reading[cell] = (order, datetime(1899, 12, 30) + timedelta(days))
        elif form := _format(cell, order):
            text = "0" + cell if cell.isdigit() and len(cell) in (5, 7) else cell
            try:
                moment = datetime.strptime(_to_microseconds(text), form)
            except ValueError:
                continue
            if FIRST_YEAR <= moment.year <= LAST_YEAR:
                reading[cell] = (form.replace("%f", "%n"), moment)
    return reading


def _to_microseconds(text: str) -> str:
    return re.sub(r"(:\d\d[.,]\d{6})\d+", r"\1", text)


def _format(cell: str, order: str) -> str | None:
    clock = ""
    if time := _TIME.search(cell):
        cell = cell[: time.start()]
        fraction = f"{time['f'][0]}%f" if time["f"] else ""
        half = time["p"][:-2] + "%p" if time["p"] else ""
        clock = f"{time['gap']}{'%I' if half else '%H'}:%M{':%S' * bool(time['s'])}{fraction}{half}"
    if compact := _COMPACT.fullmatch(cell):
        year = "%Y" if len(compact["day"]) > 6 else "%y"
        day = "".join(year if part == "y" else f"%{part}" for part in order)
        return day + (compact["time"][:-6] + "%H%M%S" if compact["time"] else clock)
    if not (match := _DAY.fullmatch(cell)):
        return None
    parts = match.group("a", "b", "c")
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif parts[0].isalpha():
        order = "mdy"
    elif parts[1].isalpha():
        order = "dmy"
    elif order == "ymd" and len(parts[0]) == 1:
        return None
    a, b, c = map(_directive, order, parts)
    weekday = re.sub(r"\w+", lambda w: "%a" if len(w[0]) == 3 else "%A", match["weekday"] or "")
    return f"{weekday}{a}{match['x']}{b}{match['y']}{c}{match['end']}{clock}"


def _directive(part: str, text: str) -> str:
    if part == "y":
        return "%Y" if len(text) > 2 else "%y"
    if part == "m" and text.isalpha():
        return "%b" if len(text) == 3 else "%B"
    return f"%{part}"


def _best(readings: dict[str, Reading], shapes: dict[str, int]) -> list[str]:
    """The orders that read the most cells, less those that are absurd."""
    cells = {name: sum(shapes[cell] for cell in reading) for name, reading in readings.items()}
    sensible = [name for name in readings if not _is_scattered(readings[name])] or [*readings]
    most = max(cells[name] for name in sensible)
    return [name for name in sensible if cells[name] == most]


def _is_half_swapped(reading: Reading) -> bool:
    """A spreadsheet that expects the other order makes dates only of the days up to the 12th.

    Some month then has its later days as text alone, and none of its earlier days as text.
    """
    dates = {day for form, day in reading.values() if form.startswith("%Y")}
    texts = {day for form, day in reading.values() if re.match(r"%[dm]\W+%[dm]", form)}
    late = {(day.year, day.month) for day in texts if day.day > 12}
    late -= {(day.year, day.month) for day in texts if day.day <= 12}
    late -= {(day.year, day.month) for day in dates if day.day > 12}
    return bool(late) and any(12 >= day.day != day.month for day in dates)


def _is_scattered(reading: Reading) -> bool:
    """Days read as years: 13/01/25 to 31/01/25 do not all fall on a 25th, in 19 years."""
    years = {moment.year for _, moment in reading.values()}
    return len(years) > 12 and len({moment.day for _, moment in reading.values()}) < len(years)


def _formats(reading: Reading, shapes: dict[str, int]) -> tuple[str, ...]:
    cells: Counter[str] = Counter()
    for cell, (form, _) in reading.items():
        cells[form] += shapes[cell]
    return tuple(form for form, _ in cells.most_common(MAX_FORMATS))


def _stated_order(date_format: str | None) -> str | None:
    parts = re.findall(r"%-?([dmbByY])", date_format or "")
    order = "".join(parts).lower().replace("b", "m")
    return order if order in ORDERS else None


def _checked(date_format: str) -> str:
    """Offsets are read apart from the rest, so the format loses its own."""
    form = re.sub(r" ?%[zZ]$", "", date_format)
    directives = re.findall(r"%-?(.?)", form)
    if not {"y", "Y"} & {*directives} or not {*directives} <= {*"aAbBdfgHIjmMnpSyY%"}:
        raise BanksomError(
            f'source.date_format = {date_format!r} is not a format such as "%d/%m/%Y", '
            f"nor one of {', '.join(COUNTS)}."
        )
    return form
