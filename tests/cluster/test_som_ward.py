from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import rand_score

from banksom.cluster import SOMWard

SCENARIO = pd.read_csv(Path(__file__).parents[1] / "reference" / "scenario_a" / "data.csv")
X = SCENARIO.drop(columns="class")


def test_the_thesis_scenario_is_recovered():
    model = SOMWard(3).fit(X)
    assert rand_score(SCENARIO["class"], model.labels_) > 0.96
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("weighted", [True, False])
def test_the_clusters_are_scipys_ward_of_the_units_with_rows(weighted):
    model = SOMWard(6, rows=20, cols=10, epochs=10, weighted=weighted).fit(X)
    som = model.som_
    assert (som.hits_ == 0).any()
    units = som.labels_ if weighted else np.unique(som.labels_)
    expected = hierarchy.fcluster(hierarchy.ward(som.codebook_[units]), 6, "maxclust")
    assert rand_score(expected, model.labels_ if weighted else model.unit_labels_) == 1


def test_two_blobs_and_a_row_between_them_on_an_empty_unit():
    rows = np.random.default_rng(0).normal(size=(400, 2)) + np.repeat([[0], [100]], 200, axis=0)
    model = SOMWard(2, rows=12, cols=2, epochs=6).fit(rows)
    assert rand_score(np.arange(400) < 200, model.labels_) == 1
    midway = [[45, 45]]
    assert model.som_.hits_[model.som_.predict(midway)] == 0
    assert model.predict(midway) == model.labels_[0]


def test_too_few_distinct_rows_are_reported():
    with pytest.raises(ValueError, match=r"fall on 2 .* too few for 3 clusters"):
        SOMWard(3).fit([[0.0], [1.0]] * 20)


def test_a_map_too_large_for_ward_is_refused_before_training():
    with pytest.raises(ValueError, match="at most 15,000 units"):
        SOMWard(rows=500, cols=500).fit(np.zeros((20_000, 1)))
