"""The figures and tests behind outcomes and proxies, on columns as banks write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

from banksom.months import Month
from banksom.profiles import estimates
from banksom.profiles.client_values import client_values
from banksom.profiles.outcomes import column_measures
from banksom.profiles.proxies import find_proxies
from banksom.settings import Settings


def test_a_share_has_wilsons_interval_and_a_mean_students():
    found = estimates.share(7, 60, 30, 400)
    assert found[1:3] == pytest.approx(stats.binomtest(7, 60).proportion_ci(method="wilson"))
    one_sided = stats.fisher_exact([[7, 53], [23, 317]], alternative="greater").pvalue
    assert found.p_value == pytest.approx(2 * one_sided)
    values = np.random.default_rng(0).normal(size=90)
    mean = estimates.ratio(values, np.ones(90), np.arange(90) < 30)
    assert mean[1:3] == pytest.approx(stats.ttest_1samp(values[:30], 0).confidence_interval())


@pytest.mark.parametrize("kind", ["rare losses", "change with leavers"])
def test_skewed_amounts_raise_no_more_alarms_than_the_level(kind):
    rng, inside, p_values = np.random.default_rng(0), np.arange(1000) < 100, []
    for _ in range(600):
        amounts, is_hit = rng.lognormal(8, 1.3, 1000), rng.random(1000) < 0.04
        if kind == "rare losses":
            pair = amounts * is_hit, np.ones(1000)
        else:
            pair = amounts * ~is_hit * rng.lognormal(0, 0.3, 1000), amounts
        p_values.append(estimates.ratio(*pair, inside).p_value)
    assert np.mean(np.array(p_values) < 0.01) <= 0.01
    assert estimates.ratio(pair[0] + 2 * amounts * inside, pair[1], inside).p_value < 1e-4


@pytest.mark.parametrize(
    ("written", "unit", "expected"),
    [
        ([1, 0, None], "share", [1, 0, np.nan]),
        (["Yes", " no", "YES"], "share", [1, 0, 1]),
        (["Y", None, None], "share", [1, 0, 0]),
        (["2025-06-30", "2025-07-01", None], "share", [1, 0, 0]),
        ([2.5, 0, 1], "mean", [2.5, 0, 1]),
        (["Closed", "closed", None], "share", [1, 1, 0]),
    ],
)
def test_an_outcome_column_however_it_is_written(written, unit, expected, tmp_path):
    pd.DataFrame({"client_id": [*"abc"], "In.Default": written}).to_parquet(tmp_path / "t")
    values = client_values(tmp_path / "t", "in.default", pa.chunked_array([[*"abcd"]]))
    [measure] = column_measures("x", *values, Month.parse("2025-06"), 1)
    assert measure.about["unit"] == unit
    np.testing.assert_array_equal(measure.values, [*expected, np.nan])


def test_proxies_of_every_kind_are_named_and_chance_is_not(tmp_path):
    rng, segments = np.random.default_rng(0), np.repeat([1, 2, 4], [1200, 600, 200])
    ages = np.where(segments == 2, rng.integers(18, 35, 2000), rng.integers(25, 80, 2000))
    columns = {
        "age": ages,
        "born": [f"04/05/{2025 - age}" for age in ages],
        "middle": np.where(segments == 4, rng.normal(49, 0.1, 2000), rng.normal(50, 10, 2000)),
        "origin": np.where((segments == 4) & (rng.random(2000) < 0.25), "rare", "usual"),
        "slight": rng.random(2000) < np.where(segments == 1, 0.42, 0.58),
        "email": [f"{n}@example.org" for n in range(2000)],
        "empty": np.nan,
    } | {f"noise{n}": rng.integers(0, 2 + 3 * n, 2000) for n in range(20)}
    table = pd.DataFrame({"client_id": [*map(str, range(2000))], "segment": segments, **columns})
    table.astype({"slight": str}).to_parquet(file := tmp_path / "clients.parquet")
    settings = Settings.model_validate({"report": {"protected": [*columns]}})

    found = {proxy.column: proxy for proxy in find_proxies(settings, file, file)}

    assert {name for name in found if found[name].segments} == {"age", "born", "middle", "origin"}
    assert found["origin"].segments == [4]
    edge = np.quantile(ages, 0.25, method="lower")
    own, rest = (ages[segments == 2] <= edge).mean(), (ages[segments != 2] <= edge).mean()
    words = f"{own:.0%} of its clients have age up to {edge}, against {rest:.0%} of the other"
    assert any(
        x.startswith(f"Segment 2 is a proxy for age: {words}") for x in found["age"].sentences
    )
    assert "differs a little" in found["slight"].sentences[0]
    assert found["email"].cramers_v is found["empty"].cramers_v is None
    plain = stats.contingency.association(pd.crosstab(segments, columns["origin"]))
    assert found["origin"].cramers_v == pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize(
    ("features", "report", "fault"),
    [
        ({"from_clients": ["Age Group"]}, {"protected": ["age_group"]}, "out of every model"),
        ({}, {"protected": ["quality_banking"]}, "is a model input"),
        ({"exclude": ["*default*"]}, {"outcomes": ["defaulted"]}, "features.exclude forbids"),
    ],
)
def test_a_protected_column_is_refused_as_an_input(features, report, fault):
    with pytest.raises(ValueError, match=fault):
        Settings.model_validate({"features": features, "report": report})
