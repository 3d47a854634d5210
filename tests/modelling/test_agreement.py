from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from banksom.validity.agreement import Agreement, agreement, agreement_of_table

SCENARIO_A = Path(__file__).parents[1] / "reference" / "scenario_a"


def test_worked_by_hand():
    # Of the 15 pairs, 6 are together in the first, 3 in the second and 2 in both.
    found = agreement(list("aaabbb"), [1, 1, 2, 2, 3, 3])
    assert found.rand == pytest.approx(10 / 15)
    assert found.adjusted_rand == pytest.approx((2 - 1.2) / (4.5 - 1.2))
    assert found.jaccard == pytest.approx(2 / 7)
    assert found.fowlkes_mallows == pytest.approx(2 / 18**0.5)


@pytest.mark.parametrize("seed", range(5))
def test_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    a = rng.integers(4, size=200)
    b = np.where(rng.random(200) < 0.5, a, rng.integers(6, size=200))
    found = agreement(a, b)
    assert found.rand == pytest.approx(metrics.rand_score(a, b))
    assert found.adjusted_rand == pytest.approx(metrics.adjusted_rand_score(a, b))
    assert found.fowlkes_mallows == pytest.approx(metrics.fowlkes_mallows_score(a, b))


def test_equals_r():
    truth = pd.read_csv(SCENARIO_A / "data.csv")["class"]
    labels = pd.read_csv(SCENARIO_A / "labels.csv")
    for method, expected in pd.read_csv(SCENARIO_A / "indices.csv", index_col=0).iterrows():
        found = agreement(truth, labels[method])
        assert [found.rand, found.jaccard, found.fowlkes_mallows] == pytest.approx(
            list(expected.iloc[:3])
        )


@pytest.mark.parametrize("labels", [[1], [1, 1, 1], [1, 2, 3], [1, 1, 2]])
def test_a_labelling_agrees_with_itself(labels):
    assert agreement(labels, [-label for label in labels]) == Agreement(1, 1, 1, 1)


def test_millions_of_rows_do_not_overflow():
    found = agreement_of_table(np.full((2, 2), 50_000_000))
    assert found.adjusted_rand == pytest.approx(0, abs=1e-6)
    assert found.fowlkes_mallows == pytest.approx(0.5)
