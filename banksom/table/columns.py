"""Read the table, and decide which of its columns describe the rows."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from banksom.cluster.mixed import MAX_CATEGORIES, as_categories
from banksom.errors import BanksomError
from banksom.io.reading.layout import column_key
from banksom.io.reading.typed import TypedTable, read_table
from banksom.settings.source import FileFormat
from banksom.table.options import Options

MOST_MISSING = 0.75
MOST_ALIKE = 0.95
MOST_UNNAMED_CATEGORIES = 50
IDENTIFIER = "an identifier"
ALMOST_CONSTANT = "almost constant"

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid)$|^id[\W_]|(client|customer|account)id$)|[a-z]I[dD]$")
KEY_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|number|key|index|row|client|customer|account)$")
NUMBER = r"[-+]?[\d., ]*\d([eE][-+]?\d+)?"


@dataclass(frozen=True)
class Columns:
    numbers: pd.DataFrame
    categories: pd.DataFrame
    identifiers: pd.DataFrame
    dropped: dict[str, str]
    weights: dict[str, float]
    respelled: list[str]
    """The categorical columns in which spellings were joined."""
    all_rows: int
    """With the empty rows, which the frames lack. Their index counts these too."""
    not_data: int


def read_columns(path: Path, file_format: FileFormat, options: Options) -> Columns:
    table = _read(path, file_format, options.categorical, options)
    frame = table.frame.dropna(how="all")
    if frame.empty:
        raise BanksomError(f"{path.name} has no rows below its header.")
    if _lacks_header(frame):
        raise BanksomError(f"The first row of {path.name} is data. Add a row of column names.")
    categorical = _find(frame, options.categorical, "--categorical")
    named = {*categorical, *_find(frame, options.columns, "--columns")}
    ids = [name for name in frame if name not in named and _is_identifier(str(name), frame[name])]
    wanted = [str(name) for name in frame if name in named or not options.columns]
    if any(is_float_dtype(frame[name]) for name in ids):  # an identifier must keep all its digits
        as_text = _read(path, file_format, [*categorical, *map(str, ids)], options)
        frame = as_text.frame.loc[frame.index]
    for name, doubt in table.doubts.items():
        is_sparse = not is_float_dtype(frame[name]) and frame[name].isna().mean() > MOST_MISSING
        if name in wanted and name not in ids and not is_sparse:
            raise BanksomError(
                f"{doubt} Or name the column in --categorical, or leave it out of --columns."
            )
    frame = frame.replace([np.inf, -np.inf], np.nan)

    reasons = {
        name: IDENTIFIER if name in ids else _unfit(frame[name], name in named, options)
        for name in wanted
    }
    dropped = {name: reason for name, reason in reasons.items() if reason}
    if len(dropped) == len(wanted):
        dropped = {name: reason for name, reason in dropped.items() if reason != ALMOST_CONSTANT}
    if len(dropped) == len(wanted):
        raise BanksomError(_nothing_left(path, dropped))
    kept = frame[[name for name in wanted if name not in dropped]]
    numbers = kept.select_dtypes("number")
    written = kept.drop(columns=numbers.columns)
    categories = written.apply(_one_spelling) if options.clean else written
    respelled = [str(n) for n in written if written[n].nunique() != categories[n].nunique()]
    categories = pd.DataFrame({n: as_categories(categories[n]) for n in categories}, kept.index)
    _check_categories(categories, options)
    weighted = _find(kept, list(options.weights), "--weights")
    weights = dict(zip(weighted, options.weights.values(), strict=True))
    all_rows = len(table.frame)
    return Columns(
        numbers, categories, frame[ids], dropped, weights, respelled, all_rows, table.not_data
    )


def _read(path: Path, file_format: FileFormat, text: Sequence[str], options: Options) -> TypedTable:
    try:
        return read_table(path, file_format, text=text, dash=options.dash)
    except BanksomError as error:
        message = re.sub(r"\bsource\.(?=encoding|decimal|delimiter|quotes|sheet)", "--", str(error))
        raise BanksomError(message) from None


def _lacks_header(frame: pd.DataFrame) -> bool:
    """Most columns of numbers are headed by a number, and not as in 0, 1, 2 or 2024, 2025."""
    names = list(frame.select_dtypes("number").columns)
    numeric = [name for name in names if re.fullmatch(rf"{NUMBER}(_\d+)?", name)]
    if all(map(str.isdecimal, numeric)):
        steps = set(np.diff([float(name) for name in numeric]))
        if len(steps) <= 1 and min(steps, default=1) > 0 and (len(numeric) != 2 or steps == {1}):
            return False
    return len(numeric) > len(names) / 2


def _find(frame: pd.DataFrame, names: Sequence[str], option: str) -> list[str]:
    own = {column_key(name): name for name in frame.columns}
    for name in names:
        if column_key(name) not in own:
            nearest = ", ".join(get_close_matches(name, list(frame.columns), n=5, cutoff=0))
            raise BanksomError(f"{option} names {name!r}, but the nearest columns are {nearest}.")
    return [name if name in frame else own[column_key(name)] for name in names]


def _is_identifier(name: str, column: "pd.Series[Any]") -> bool:
    """By its name, or because it counts the rows."""
    values = column.dropna()
    if values.empty or (is_float_dtype(values) and (values % 1 != 0).any()):
        return False
    if ID_NAME.search(name):
        return True
    if len(values) < len(column) or not values.is_unique:
        return False
    if KEY_NAME.search(name):
        return True
    return len(values) >= 20 and is_float_dtype(values) and np.ptp(values) == len(values) - 1


def _unfit(column: "pd.Series[Any]", is_named: bool, options: Options) -> str | None:
    values = column.dropna()
    if values.empty:
        return "empty"
    if not is_float_dtype(column):
        if column.nunique(dropna=False) == 1:
            return "constant"
        if is_named:
            return None
        if values.nunique() > min(MOST_UNNAMED_CATEGORIES, len(values) / 2):
            return "text with too many values"
        if options.categorical or not options.is_two_step:
            return "text that --categorical does not name"
    elif column.max() - column.min() <= 1e-14 * column.abs().max():
        return "constant"
    if options.clean and column.isna().mean() > MOST_MISSING:
        return "almost empty"
    if options.clean and is_float_dtype(values) and values.eq(values.median()).mean() >= MOST_ALIKE:
        return ALMOST_CONSTANT
    return None


def _one_spelling(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """North, NORTH and North. all become whichever of them is the most common."""
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spellings = {}
    for text in map(str, counts.index):
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
        spellings[text] = usual.setdefault(key, text)
    return column.map(spellings)


def _nothing_left(path: Path, dropped: dict[str, str]) -> str:
    why = "; ".join(f"{name[:30]} is {reason}" for name, reason in list(dropped.items())[:10])
    if set(dropped.values()) <= {"constant", "empty", IDENTIFIER}:
        return f"{path.name} has only 1 distinct row, too few for any clusters: {why}."
    remedy = "Name columns in --categorical, or check --delimiter."
    return f"{path.name} has nothing to cluster on: {why}. {remedy}"


def _check_categories(categories: pd.DataFrame, options: Options) -> None:
    counts = categories.nunique()
    if counts.sum() > MAX_CATEGORIES:
        raise BanksomError(
            f"The categorical columns have {counts.sum():,} categories, {counts.max():,} of them "
            f"in {counts.idxmax()!r}. The limit is {MAX_CATEGORIES:,}: leave that column out."
        )
    needs_numbers = options.distance == ("euclidean" if options.is_two_step else "mahalanobis")
    if len(counts) and needs_numbers:
        raise BanksomError(
            f"{options.method} with {options.distance} distance takes no categorical columns, "
            f"such as {counts.index[0]!r}. Leave out --distance, or list numbers in --columns."
        )
