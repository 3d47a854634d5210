import tracemalloc

import numpy as np
import pytest

from banksom.validity.scores import davies_bouldin, separation
from tests import r_values


@pytest.mark.parametrize("name", r_values.DATA_SETS)
def test_scores_match_r(name):
    X, labels = r_values.rows(name), r_values.table(name, "labels")
    widths = r_values.table(name, "silhouette_widths")
    for method, expected in r_values.table(name, "indices", index_col=0).iterrows():
        found = separation(X, labels[method])
        assert (found.silhouette, found.dunn) == pytest.approx((expected.silhouette, expected.dunn))
        assert davies_bouldin(X, labels[method]) == pytest.approx(expected.davies_bouldin)
        if method in widths:
            assert found.widths == pytest.approx(widths[method])


def test_memory_is_bounded():
    X = np.arange(6000.0)[:, None]
    tracemalloc.start()
    found = separation(X, X[:, 0] >= 2000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.dunn == pytest.approx(1 / 3999)
    assert peak < 8 * len(X) ** 2 / 10
