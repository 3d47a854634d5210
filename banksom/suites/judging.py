"""One expectation on one whole batch, in bounded memory. Only counts leave this module."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
from duckdb import ColumnExpression, DuckDBPyRelation

from banksom.gates import Validate
from banksom.io.database import sql_text
from banksom.suites.reading import Check

VALUES_AT_ONCE_PER_GB = 500_000
WHOLE_VALUES_PER_GB = 2_000_000

# Each row is judged by itself, so the counts of a batch's parts add up.
ROW_BY_ROW = re.compile(
    "expect_(column_values_to_(not_)?(be_(between|in_set|null|[a-z]+_parseable)|match_.*)"
    "|column_value_lengths_.*|column_pair_values_.*|multicolumn_.*|select_column_values_.*)"
)
OF_COLUMNS_ALONE = re.compile("expect_(column_to_exist|table_column.*|.*_type.*)")
UNIQUENESS = ("expect_column_values_to_be_unique", "expect_compound_columns_to_be_unique")
STATISTICS = {
    "expect_table_row_count_to_be_between": "count(*)",
    "expect_table_row_count_to_equal": "count(*)",
    "expect_column_unique_value_count_to_be_between": "count(distinct {0})",
    "expect_column_proportion_of_unique_values_to_be_between": "count(distinct {0}) / count({0})",
    "expect_column_proportion_of_non_null_values_to_be_between": "count({0}) / count(*)",
    "expect_column_min_to_be_between": "min({0})",
    "expect_column_max_to_be_between": "max({0})",
    "expect_column_sum_to_be_between": "coalesce(sum({0}), 0)",
    "expect_column_mean_to_be_between": "avg({0})",
    "expect_column_stdev_to_be_between": "stddev_samp({0})",
}
BOUNDS = ("min_value", "max_value", "strict_min", "strict_max")


class TooLargeError(Exception):
    """The expectation needs the whole batch in memory, and it does not fit."""


class UnjudgedError(Exception):
    """The arguments do not suit the column. The message may quote a client's value."""


@dataclass(frozen=True)
class Outcome:
    success: bool
    rows: int
    unexpected: int | None = None
    """Rows, if the expectation is about each."""
    distinct: int | None = None


@dataclass(frozen=True)
class Judge:
    validate: Validate
    memory_gb: float

    def __call__(self, check: Check, batch: DuckDBPyRelation) -> Outcome:
        try:
            return self._judge(check, batch if check.filter is None else batch.filter(check.filter))
        except (duckdb.BinderException, duckdb.ConversionException) as error:
            raise UnjudgedError(str(error)) from None

    def _judge(self, check: Check, batch: DuckDBPyRelation) -> Outcome:
        if OF_COLUMNS_ALONE.fullmatch(check.kind):
            return Outcome(self._result(check, _frame(batch.limit(0))).success, len(batch))
        if check.columns:
            batch = batch.select(*map(ColumnExpression, check.columns))
        if ROW_BY_ROW.fullmatch(check.kind):
            return self._row_by_row(check, batch)
        if check.kind in UNIQUENESS:
            return _uniqueness(check, batch)
        if check.kind in STATISTICS:
            return self._statistic(check, batch)
        return self._whole(check, batch)

    def _row_by_row(self, check: Check, batch: DuckDBPyRelation) -> Outcome:
        at_once = int(VALUES_AT_ONCE_PER_GB * min(self.memory_gb, 4) / len(check.columns))
        rows = unexpected = 0
        for part in _parts(batch, at_once):
            counts = self._result(check, part).result
            rows += counts["element_count"] - (counts.get("missing_count") or 0)
            unexpected += counts["unexpected_count"]
        return _mostly(check, int(rows), int(unexpected))

    def _statistic(self, check: Check, batch: DuckDBPyRelation) -> Outcome:
        """DuckDB measures, and Great Expectations judges that one value."""
        statistic = STATISTICS[check.kind].format(*map(ColumnExpression, check.columns))
        measured = _frame(batch.aggregate(f"{statistic} as observed, count(*) as count_rows"))
        bounds = {key: value for key, value in check.kwargs.items() if key in BOUNDS}
        if "value" in check.kwargs:
            bounds = dict.fromkeys(BOUNDS[:2], check.kwargs["value"])
        kwargs = {"column": "observed", **bounds}
        result = self._run("expect_column_values_to_be_between", kwargs, measured)
        observed, rows = measured["observed"][0], int(measured["count_rows"][0])
        distinct = int(observed) if "unique_value_count" in check.kind else None
        return Outcome(bool(result.success and pd.notna(observed)), rows, distinct=distinct)

    def _whole(self, check: Check, batch: DuckDBPyRelation) -> Outcome:
        rows = len(batch)
        if "_distinct_values_" in check.kind:
            batch = batch.distinct()
        if (values := len(batch) * len(batch.columns)) > WHOLE_VALUES_PER_GB * self.memory_gb:
            raise TooLargeError(
                f"it needs all {values:,} values in memory at once, and a part would give another "
                f"answer. Raise resources.memory_gb to {-(-values // WHOLE_VALUES_PER_GB)}, narrow "
                "it with a row_condition, or expect a mean, or a range with `mostly`."
            )
        result = self._result(check, _frame(batch))
        unexpected = result.result.get("unexpected_count")
        if unexpected is None or "_distinct_values_" in check.kind:
            return Outcome(bool(result.success), rows)
        return Outcome(bool(result.success), rows, int(unexpected))

    def _result(self, check: Check, frame: pd.DataFrame) -> Any:
        return self._run(check.kind, check.kwargs, frame)

    def _run(self, kind: str, kwargs: dict[str, Any], frame: pd.DataFrame) -> Any:
        suite = {"name": "own", "expectations": [{"type": kind, "kwargs": kwargs}]}
        counts_only = {"result_format": "BASIC", "partial_unexpected_count": 0}
        try:
            [result] = self.validate(suite, frame, counts_only)
        except MemoryError:
            raise
        except Exception as error:  # it raises whatever pandas does
            raise UnjudgedError(str(error)) from None
        # One exception, or one for each metric.
        for info in [result.exception_info, *result.exception_info.values()]:
            if hasattr(info, "get") and info.get("raised_exception"):
                raise UnjudgedError(info.get("exception_message"))
        return result


def _uniqueness(check: Check, batch: DuckDBPyRelation) -> Outcome:
    rule = check.kwargs.get("ignore_row_if", "all_values_are_missing")
    if rule != "never":
        join = " and " if rule == "any_value_is_missing" else " or "
        batch = batch.filter(join.join(f"{ColumnExpression(c)} is not null" for c in check.columns))
    counts: Any = batch.query("batch", sql_text("suites/duplicates"))
    [(rows, duplicated)] = counts.fetchall()
    return _mostly(check, rows, duplicated)


def _mostly(check: Check, rows: int, unexpected: int) -> Outcome:
    holds = not unexpected or (rows - unexpected) / rows >= check.kwargs.get("mostly", 1)
    return Outcome(holds, rows, unexpected)


def _parts(batch: DuckDBPyRelation, rows: int) -> Iterator[pd.DataFrame]:
    return map(_to_pandas, _typed(batch).to_arrow_reader(rows))


def _frame(batch: DuckDBPyRelation) -> pd.DataFrame:
    return _to_pandas(_typed(batch).to_arrow_table())


def _typed(batch: DuckDBPyRelation) -> DuckDBPyRelation:
    """Great Expectations compares any other type a row at a time, in Python."""
    fast = {"decimal": "double", "float": "double", "timestamp": "timestamp_ns"}
    columns = [
        ColumnExpression(name)
        .cast(duckdb.dtype(fast[kind.id]) if kind.id in fast else kind)
        .alias(name)
        for name, kind in zip(batch.columns, batch.types, strict=True)
    ]
    return batch.select(*columns)


def _to_pandas(rows: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    frame: pd.DataFrame = rows.to_pandas()
    return frame
