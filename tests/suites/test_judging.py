"""A batch that is judged in parts, or in SQL, gets the verdict that the whole frame would."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from banksom.gates import validator
from banksom.suites import judging
from banksom.suites.conditions import parse_condition
from banksom.suites.judging import Judge, TooLargeError
from banksom.suites.reading import read_suite
from tests.suites.support import BETWEEN, expect, write_suite

rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "client_id": [f"c{n % 50}" for n in range(60)],  # the copies are in different parts
        "amount": np.arange(60.0),
        "balance": np.where(rng.random(60) < 0.3, np.nan, rng.normal(30, 20, 60)),
        "type": rng.choice(["pos", "fee", "a&b", None], 60),
        "timestamp": pd.date_range("2025-01-01", periods=60, unit="ns"),
    }
)
FEES = {"row_condition": 'type == "fee"', "condition_parser": "pandas"}
PAIR = {"column_A": "amount", "column_B": "balance", "ignore_row_if": "either_value_is_missing"}
# The arguments that hold, and what to change so that they do not.
CASES = [
    (BETWEEN, {"column": "amount", "min_value": 6, "mostly": 0.9}, {"min_value": 7}),
    (BETWEEN, {"column": "balance", "min_value": 10, "mostly": 0.6}, {"mostly": 0.95}),
    (BETWEEN, {"column": "amount", "max_value": 59, **FEES}, {"max_value": 30}),
    (BETWEEN, {"column": "timestamp", "min_value": "2025-01-01T00:00"}, {"strict_min": True}),
    ("column_values_to_not_be_null", {"column": "balance", "mostly": 0.5}, {"mostly": 0.9}),
    ("column_values_to_be_null", {"column": "balance", "mostly": 0.1}, {"mostly": 0.5}),
    (
        "column_values_to_not_be_in_set",
        {"column": "type", "value_set": ["x"]},
        {"value_set": ["fee"]},
    ),
    ("column_values_to_match_regex", {"column": "client_id", "regex": "^c"}, {"regex": "^c.$"}),
    ("column_pair_values_a_to_be_greater_than_b", {**PAIR, "mostly": 0.2}, {"mostly": 0.8}),
    ("column_values_to_be_unique", {"column": "amount"}, {"column": "client_id"}),
    ("column_values_to_be_unique", {"column": "balance"}, {"column": "type"}),
    ("column_values_to_be_unique", {"column": "client_id", "mostly": 0.66}, {"mostly": 0.67}),
    (
        "compound_columns_to_be_unique",
        {"column_list": ["client_id", "amount"]},
        {"column_list": ["client_id", "type"]},
    ),
    ("table_row_count_to_equal", {"value": 60}, {"value": 59}),
    ("table_row_count_to_be_between", {"max_value": 30, **FEES}, {"max_value": 3}),
    ("column_mean_to_be_between", {"column": "amount", "min_value": 29.5}, {"strict_min": True}),
    ("column_sum_to_be_between", {"column": "amount", "min_value": 1770}, {"min_value": 1771}),
    ("column_stdev_to_be_between", {"column": "amount", "min_value": 17.4}, {"min_value": 17.5}),
    ("column_min_to_be_between", {"column": "amount", "max_value": 0}, {"max_value": -1}),
    ("column_max_to_be_between", {"column": "amount", "min_value": 59}, {"min_value": 60}),
    ("column_median_to_be_between", {"column": "amount", "min_value": 29}, {"min_value": 30}),
    (
        "column_unique_value_count_to_be_between",
        {"column": "type", "max_value": 3},
        {"max_value": 2},
    ),
    (
        "column_proportion_of_unique_values_to_be_between",
        {"column": "balance", "min_value": 1},
        {"column": "client_id"},
    ),
    (
        "column_proportion_of_non_null_values_to_be_between",
        {"column": "amount", "min_value": 1},
        {"column": "type"},
    ),
    (
        "column_distinct_values_to_contain_set",
        {"column": "client_id", "value_set": ["c1", "c49"]},
        {"value_set": ["c50"]},
    ),
    (
        "column_value_z_scores_to_be_less_than",
        {"column": "amount", "threshold": 1.7, "double_sided": True},
        {"threshold": 1.6},
    ),
    ("column_values_to_be_of_type", {"column": "amount", "type_": "float64"}, {"type_": "str"}),
    ("column_values_to_be_of_type", {"column": "type", "type_": "str"}, {"type_": "float64"}),
    ("table_column_count_to_equal", {"value": 5}, {"value": 1}),
]


@pytest.fixture
def judge(tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "VALUES_AT_ONCE_PER_GB", 25)
    with validator() as validate, duckdb.connect() as db:

        def both(entry):
            [check] = read_suite(write_suite(tmp_path, "ledger", entry)).checks
            return Judge(validate, 1)(check, db.from_df(ROWS))

        both.whole = lambda entry: validate({"name": "x", "expectations": [entry]}, ROWS, "BASIC")[
            0
        ]
        yield both


def test_verdicts_and_counts_are_those_of_the_whole_frame(judge):
    for kind, holding, change in CASES:
        for kwargs, holds in ((holding, True), (holding | change, False)):
            ours, whole = judge(expect(kind, **kwargs)), judge.whole(expect(kind, **kwargs))
            assert ours.success == whole.success == holds, (kind, kwargs)
            if "distinct" not in kind:
                assert ours.unexpected == whole.result.get("unexpected_count"), (kind, kwargs)


def test_dates_are_compared_with_times(judge):
    assert judge(expect(BETWEEN, "timestamp", min_value="2025-01-04")).unexpected == 3
    assert not judge(
        expect("column_max_to_be_between", "timestamp", max_value="2025-02-28")
    ).success
    forbidden = expect("column_values_to_not_be_in_set", "timestamp", value_set=["2025-01-02"])
    assert judge(forbidden).unexpected == 1


def test_a_statistic_of_no_rows_does_not_hold(judge):
    nothing = expect("column_mean_to_be_between", "amount", min_value=0, row_condition="amount < 0")
    assert not judge(nothing).success


def test_what_needs_more_memory_is_refused_and_the_rest_is_not(judge, monkeypatch):
    monkeypatch.setattr(judging, "WHOLE_VALUES_PER_GB", 25)
    with pytest.raises(TooLargeError, match=r"all 60 values .*memory_gb to 3"):
        judge(expect("column_median_to_be_between", "amount", min_value=0))
    assert judge(expect("column_mean_to_be_between", "amount", min_value=0)).success
    assert judge(expect("column_distinct_values_to_contain_set", "type", value_set=["fee"])).success


@pytest.mark.parametrize(
    "text",
    [
        'type != "fee"',
        "type == 'a&b' | amount < 5 & balance > -1",
        "~(balance > 20) and `type` not in ['pos', 'fee']",
        "10 <= amount < 20 or balance.isnull()",
        "amount > balance and type.notna()",
        "timestamp >= '2025-02-01' and type.isin(['pos'])",
    ],
)
def test_a_condition_picks_the_rows_that_pandas_does(text):
    picked = duckdb.from_df(ROWS).filter(parse_condition(text)[0]).df()
    assert 0 < len(picked) < len(ROWS)
    assert picked["amount"].tolist() == ROWS.query(text)["amount"].tolist()
