"""The ways in which a Great Expectations suite can pass without checking anything."""

import numpy as np
import pandas as pd
import pytest

from banksom.catalogue import STANDARD
from banksom.features.gate import measure
from banksom.gates import judge, judge_by


def suite(kind="expect_column_values_to_be_between", column="count"):
    expectation = {
        "type": kind,
        "description": "Counts are not negative",
        "kwargs": {"column": column, "min_value": 0},
        "meta": {"remedy": "Mend it."},
    }
    return {"name": "counts", "expectations": [expectation]}


def table(*counts):
    return pd.DataFrame({"place": [f"row {n}" for n in range(len(counts))], "count": counts})


def passes(definition, measurements):
    return all(verdict.success for verdict in judge_by(definition, measurements))


def test_a_failure_names_places_counts_and_remedy():
    assert passes(suite(), table(0, 1, 2))
    verdict = judge_by(suite(), table(-1, 1, -2))[-1]
    assert str(verdict) == "- Counts are not negative: broken at row 0; row 2 (2 of 3). Mend it."


@pytest.mark.parametrize("counts", [(), (np.nan, np.nan), (1, np.inf)])
def test_empty_missing_and_infinite_measurements_fail(counts):
    assert not passes(suite(), table(*counts))


def test_a_missing_column_fails():
    assert not passes(suite(column="cuont"), table(1))


@pytest.mark.parametrize(
    "definition", [suite(kind="expect_colum_values"), {"name": "none", "expectations": []}]
)
def test_a_suite_that_would_check_nothing_is_a_bug(definition):
    with pytest.raises(RuntimeError, match="checks ran"):
        judge_by(definition, table(1))


def test_channel_shares_must_sum_to_one():
    def broken(cash_share):
        values = dict.fromkeys(STANDARD, 0.0) | {"Val_Dt_Tran": 10.0, "Val_CW": 10.0}
        values["CW_Perc"] = cash_share
        columns = {name: np.array([value]) for name, value in values.items()}
        table = measure(STANDARD, columns, list(STANDARD), 3, 1)
        return [v.places for v in judge("features", table) if not v.success]

    assert broken(1.0) == []
    assert broken(0.999) == [["Other_Perc_L3M"]]


def test_a_gate_works_after_a_notebook_has_made_its_own_context():
    import great_expectations as gx

    assert passes(suite(), table(1))
    gx.get_context(mode="ephemeral")
    assert passes(suite(), table(1))
    assert not passes(suite(), table(-1))
