from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from banksom.io.spreadsheet import write_csv
from banksom.profiles.features import profile_features
from banksom.profiles.groups import SegmentedFeatures
from banksom.profiles.table import write_profiles
from banksom.records import Names
from banksom.tracking.labels import Labels
from tests.stages import write_features

SEGMENTS = np.repeat([1, 2, 3], [40, 31, 29])
IDS = [f"c{i:03}" for i in range(100)]


@pytest.fixture
def profile(make_run):
    """profiles.csv for given segments, by feature and segment."""

    def profile(features=None, clients=None, segments=SEGMENTS, order=slice(None)):
        run = make_run(features={"horizons": [3]})
        table = pd.DataFrame(features or {"Num_Dt_Tran": range(100)}, index=IDS).iloc[order]
        _, tables = write_features(run, lambda _: table)
        labels = pd.DataFrame({"client_id": [*IDS, "ineligible"], "segment": [*segments, None]})
        labels.astype({"segment": "Int16"}).to_parquet(run.folder / "labels.parquet")
        names = Names({}, {n: f"Name {n}" for n in range(1, 5)})
        if clients:
            tables = replace(tables, client_table=run.work / "client_table.parquet")
            listed = pd.DataFrame({"client_id": [*IDS, "ineligible"]}).join(pd.DataFrame(clients))
            listed.iloc[::-1].iloc[order].to_parquet(tables.client_table, index=False)
        file, rows = run.folder / "labels.parquet", run.work / "rows.parquet"
        segmented = SegmentedFeatures.of(tables, 3, file)
        profile_features(run.settings, segmented).to_parquet(rows)
        write_profiles(run.settings, tables, Labels(file, names, rows, []), run.folder, run.work)
        return pd.read_csv(
            run.folder / "profiles.csv", index_col=["feature", "segment"]
        ).sort_index()

    return profile


def money(seed=0):
    return np.random.default_rng(seed).lognormal(8 + SEGMENTS / 2).round(2)


def test_a_feature_has_the_figures_of_pandas_and_scipy(profile):
    values = pd.Series(money())
    rows = profile({"Val_CW": values.to_numpy()}).loc["Val_CW_L3M"]
    by_segment, logs = values.groupby(SEGMENTS), np.log1p(values)
    tests = [stats.ttest_1samp(own, values.mean()) for _, own in by_segment]
    expected = {
        "clients": [40, 31, 29],
        "mean": by_segment.mean(),
        "sd": by_segment.std(),
        "q1": by_segment.quantile(0.25),
        "median": by_segment.median(),
        "q3": by_segment.quantile(0.75),
        "bank_mean": [values.mean()] * 3,
        "bank_median": [values.median()] * 3,
        "effect_size": (logs.groupby(SEGMENTS).mean() - logs.mean()) / logs.std(ddof=0),
        "statistic": [test.statistic for test in tests],
        "p_value": [test.pvalue for test in tests],
    }
    for column, figures in expected.items():
        assert rows[column].tolist() == pytest.approx(list(figures), rel=1e-9, abs=1e-6), column
    assert rows["segment_name"].tolist() == ["Name 1", "Name 2", "Name 3"]


def test_a_flag_takes_the_chi_square_test(profile):
    # 30 of segment 1's 40 against half of the bank: 2 * 10^2 / 20.
    flags = np.repeat([1, 0, 1, 0, 1, 0], [30, 10, 10, 21, 10, 19])
    row = profile({"Quality_Banking": flags}).loc["Quality_Banking_L3M", 1]
    assert (row["test"], row["statistic"], row["effect_size"]) == ("chi-square", 10, 0.5)


def test_the_order_of_the_rows_changes_no_digit(profile):
    inputs = {"Val_CW": money()}, {"income": [*money(1), 1], "town": [*"abcd" * 25, "a"]}
    pd.testing.assert_frame_equal(
        profile(*inputs), profile(*inputs, order=slice(None, None, -1)), check_exact=True
    )


def test_categories_are_counted_among_the_segmented(profile):
    products = np.repeat(["gold", "basic", "gold", "basic", None, "gold"], [30, 10, 10, 40, 10, 1])
    rows = profile(clients={"product": products}).loc["product"]
    assert rows.loc[1].set_index("category")["mean"].to_dict() == {
        "basic": 0.25,
        "gold": 0.75,
        "(not given)": 0,
    }
    expected = stats.chisquare([10, 30, 0], [20, 16, 4])
    first = rows.loc[1].iloc[0]
    assert [first["statistic"], first["p_value"]] == pytest.approx(list(expected))
    assert first["effect_size"] == pytest.approx((expected.statistic / 40) ** 0.5, abs=1e-6)


def test_a_tiny_segment_gives_nothing_away_even_by_subtraction(profile):
    values, segments = money(), np.r_[4, SEGMENTS[1:]]
    rows = profile({"Val_CW": values}, {"age": [*np.arange(101) % 40]}, segments)
    tiny = rows.xs(4, level="segment")
    assert tiny[["mean", "sd", "q1", "median", "q3", "effect_size"]].isna().all(axis=None)
    assert set(tiny["withheld"]) == {"too few clients"}
    others = rows.loc["Val_CW_L3M"].drop(4)
    guess = 100 * others["bank_mean"].iloc[0] - (others["mean"] * others["clients"]).sum()
    assert abs(guess / values[0] - 1) > 0.1


def test_the_only_user_of_a_channel_is_not_given_away_by_a_mean(profile):
    rows = profile({"Val_INET": np.r_[1234.56, np.zeros(99)]}).loc["Val_INET_L3M"]
    assert rows["mean"].isna().tolist() == [True, False, False]
    assert rows["bank_mean"].isna().all()
    assert rows["median"].tolist() == [0, 0, 0]


def test_rare_values_and_identifiers_of_the_client_table_are_not_shown(profile):
    clients = {
        "job": ["astronaut", *["clerk"] * 100],
        "surname": [f"Surname{i}" for i in range(101)],
        "account": np.arange(101.0),
        "phone": 27_821_234_567 + 1111 * (np.arange(101.0) // 2),
        "empty": [None] * 101,
    }
    rows = profile(clients=clients)
    assert set(rows.index.unique("feature")) == {"Num_Dt_Tran_L3M", "job", "phone"}
    assert set(rows.loc["job", "category"]) == {"clerk", "(rarer values)"}
    assert set(rows.loc["phone", "median"]) == {27_820_000_000}


def test_a_spreadsheet_runs_no_cell(tmp_path):
    table = pd.DataFrame({"=a": ["=1", " +1", "-x", "@x", "\t1", "a\r=1", None], "b": -1.5})
    write_csv(table, tmp_path / "t.csv")
    written = pd.read_csv(tmp_path / "t.csv").fillna("")
    assert written["'=a"].tolist() == ["'=1", "' +1", "'-x", "'@x", "'\t1", "a\r=1", ""]
    assert set(written["b"]) == {-1.5}
