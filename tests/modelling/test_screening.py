"""The quick labels, against a search of all the centres in 64 bits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from banksom.modelling.model import Cut, Model
from banksom.modelling.preparation import Column, Preparation
from banksom.modelling.screening import predict_many

NAMES = [f"f{number}" for number in range(40)]


def random_model(rng, centres, clip, is_projected):
    def normal(*shape):
        return rng.normal(size=shape).astype(np.float32)

    columns = tuple(Column(name, name, "none") for name in NAMES)
    projection, metric = (normal(40, 14), normal(14, 6)) if is_projected else (None, None)
    preparation = Preparation(columns, 10 + normal(40) / 9, np.ones(40, "f4"), clip, projection)
    cut = Cut(
        normal(centres, 6 if is_projected else 40), np.arange(centres, dtype="i2") + 1, metric
    )
    return Model("mixture", None, 12, {}, {}, preparation, None, cut, 1.0)


def nearest_segments(model, values):
    points = model.cut.transform(model.preparation.apply(pd.DataFrame(values, columns=NAMES)))
    return cdist(points, model.cut.centres, "sqeuclidean").argmin(axis=1) + 1


@pytest.mark.parametrize("is_projected", [True, False])
@pytest.mark.parametrize(("centres", "clip"), [(2, 2.5), (7, None), (50, 1.5)])
def test_clients_on_a_boundary_get_the_nearest_centre(centres, clip, is_projected):
    rng = np.random.default_rng(centres)
    model = random_model(rng, centres, clip, is_projected)
    one, other = anywhere = rng.normal(10, 1, (2, 1000, 40)).astype(np.float32)
    for _ in range(30):  # until the two differ by rounding alone
        middle = (one + other) / 2
        is_like_one = (nearest_segments(model, middle) == nearest_segments(model, one))[:, None]
        one, other = np.where(is_like_one, middle, one), np.where(is_like_one, other, middle)
    assert (nearest_segments(model, one) != nearest_segments(model, other)).sum() > 100
    values = np.concatenate([*anywhere, one, other])
    found = predict_many(model, pd.DataFrame(values, columns=NAMES))
    assert found.tolist() == nearest_segments(model, values).tolist()


def test_a_merge_holds_and_a_gap_is_refused():
    rng = np.random.default_rng(0)
    model = replace(random_model(rng, 3, 2.5, True), merges={3: 1})
    features = pd.DataFrame(rng.normal(10, 1, (500, 40)).astype(np.float32), columns=NAMES)
    expected = np.array([0, 1, 2, 1])[nearest_segments(model, features.to_numpy())]
    assert predict_many(model, features).tolist() == expected.tolist()
    features.iloc[7, 3] = np.nan
    with pytest.raises(ValueError, match="missing or infinite"):
        predict_many(model, features)
