"""What holds for every method, and the faults that users of other tools have met."""

import tracemalloc

import numpy as np
import pytest
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.datasets import make_blobs

from banksom.cluster import CLARA, DIANA, PAM, Agglomerative, FuzzyCMeans, WardKMeans
from banksom.cluster.agglomerative import LINKAGES
from banksom.cluster.methods import METHODS, Partitions
from tests import r_values
from tests.r_values import same_partition

NOISE = np.random.default_rng(0).normal(size=(120, 3))


@pytest.mark.parametrize("name", METHODS)
def test_two_clusters(name):
    X, truth = make_blobs(120, centers=[[0, 0, 0], [9, 9, 9]], random_state=0)
    assert same_partition(Partitions(METHODS[name], X)(2), truth)


@pytest.mark.parametrize("name", METHODS)
def test_only_the_given_seed_matters(name):
    labels = []
    for global_seed in (1, 2):
        np.random.seed(global_seed)
        labels.append(Partitions(METHODS[name], NOISE, seed=7)(4))
        assert np.random.random() == np.random.RandomState(global_seed).random()
    assert (labels[0] == labels[1]).all()


@pytest.mark.parametrize(
    "estimator",
    [PAM(4), CLARA(4), WardKMeans(4), FuzzyCMeans(2)]
    + [Agglomerative(4, linkage=linkage) for linkage in LINKAGES],
    ids=str,
)
def test_a_weight_equals_copies_of_the_row(estimator):
    X, weights = NOISE[:50] * [3, 1, 1], np.random.default_rng(1).choice([0, 1, 2, 9], 50)
    weighted = estimator.fit(X, sample_weight=weights).labels_.repeat(weights)
    top = getattr(estimator, "linkage_", np.zeros((1, 4)))[-20:, 2]
    assert same_partition(weighted, estimator.fit(X.repeat(weights, axis=0)).labels_)
    assert getattr(estimator, "linkage_", np.zeros((1, 4)))[-20:, 2] == pytest.approx(top)


def test_clara_s_medoids_index_the_whole_table():
    X = r_values.rows("iris")
    fitted = CLARA(5, sample_size=50).fit(X)
    assert (X[fitted.medoid_indices_] == fitted.cluster_centers_).all()
    assert list(fitted.labels_[fitted.medoid_indices_]) == [0, 1, 2, 3, 4]
    assert (fitted.predict(X) == fitted.labels_).all()


@pytest.mark.parametrize("estimator", [PAM(), DIANA(), Agglomerative(linkage="average")], ids=str)
def test_quadratic_methods_refuse_before_they_allocate(estimator):
    X = np.random.default_rng(0).random((200_000, 2))
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"200,000 rows needs 320\.0 GB.* Use (CLARA|SOMWard)"):
        estimator.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


@pytest.mark.parametrize("name", ["pam", "clara", "diana", "ward", "ward-kmeans", "fcm", "twostep"])
def test_repeated_rows(name):
    X = np.eye(3).repeat([600, 1, 1], axis=0)
    assert sorted(np.bincount(METHODS[name].fit(X, 3).labels_)) == [1, 1, 600]
    with pytest.raises(ValueError, match="3 distinct rows"):
        METHODS[name].fit(X, 4)


def test_diana_by_hand():
    # 20 is farthest from the rest, and 12 follows it: 8 from it, and 10.67 from the others.
    fitted = DIANA(2).fit([[0], [1], [3], [12], [20]])
    assert fitted.linkage_.tolist() == [[0, 1, 1, 2], [2, 5, 3, 3], [3, 4, 8, 2], [6, 7, 20, 5]]
    assert fitted.divisive_coefficient_ == pytest.approx(1 - (1 + 1 + 3 + 8 + 8) / 5 / 20)
    assert list(fitted.predict([[7], [8]])) == [0, 1]


def test_diana_s_tree_is_valid_where_diameters_tie():
    assert is_valid_linkage(DIANA(2).fit(np.eye(6).repeat(3, axis=0)).linkage_)


def test_ward_kmeans_improves_on_ward_also_from_a_sample():
    X = r_values.rows("scenario_a")
    best = r_values.summary("scenario_a")["kmeans"]["tot_withinss"]
    for sample_size in (600, 60):
        assert WardKMeans(3, sample_size=sample_size).fit(X).inertia_ == pytest.approx(best, 1e-4)


def test_fuzzy_c_means_is_a_minimum_of_its_objective():
    from scipy.optimize import minimize

    X = r_values.rows("iris")

    def objective(centres):  # with the best memberships put in, for an exponent of 2
        squared = ((X[:, None] - centres.reshape(3, 4)) ** 2).sum(axis=2)
        return (1 / (1 / squared).sum(axis=1)).sum()

    best = minimize(objective, X[[0, 50, 100]].ravel() + 0.01)
    fitted = FuzzyCMeans(3).fit(X)
    assert (fitted.fuzziness_, fitted.objective_) == (2, pytest.approx(best.fun))
    expected = np.sort(best.x.reshape(3, 4), axis=0)
    assert np.sort(fitted.cluster_centers_, axis=0) == pytest.approx(expected, abs=1e-3)
    assert fitted.predict_proba(fitted.cluster_centers_) == pytest.approx(np.eye(3))


def test_fuzzy_centres_do_not_collapse_among_many_columns():
    X, truth = make_blobs(300, 60, centers=4, cluster_std=8, random_state=0)
    assert FuzzyCMeans(4, fuzziness=2).fit(X).partition_coefficient_ < 0.26
    fitted = FuzzyCMeans(4).fit(X)
    assert fitted.partition_coefficient_ > 0.4
    assert same_partition(fitted.labels_, truth)
