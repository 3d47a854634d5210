import pytest
from sklearn.utils.estimator_checks import check_estimator

from banksom.cluster import (
    CLARA,
    DIANA,
    GSOM,
    PAM,
    Agglomerative,
    FuzzyCMeans,
    GrownMapWard,
    TwoStep,
    WardKMeans,
)

# The check shuffles the weighted rows and expects the same cluster numbers, which here follow
# the order of the rows or a random start. KMeans is excused from it too. test_methods.py makes
# the same comparison up to numbering.
EXCUSED = {"check_sample_weight_equivalence_on_dense_data": "clusters are numbered by row order"}


@pytest.mark.parametrize(
    "estimator",
    [
        PAM(2),
        CLARA(2),
        DIANA(2),
        Agglomerative(2),
        WardKMeans(2),
        FuzzyCMeans(2),
        TwoStep(),
        GrownMapWard(2, som=GSOM(rounds=1, max_units=20)),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learn_s_checks(estimator):
    results = check_estimator(estimator, expected_failed_checks=EXCUSED, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
