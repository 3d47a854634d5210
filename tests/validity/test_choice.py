import json

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from banksom.cluster.ward import cut
from banksom.validity import choose_k
from banksom.validity.gap import gap_statistic
from banksom.validity.indices import indices
from banksom.validity.scatter import Scatter
from tests import r_values

CANDIDATES = range(2, 11)


def by_ward(X, **options):
    tree = linkage(X, "ward")
    return choose_k(X, lambda k: cut(tree, k), linkage=tree, **options)


@pytest.mark.parametrize("name", r_values.DATA_SETS)
def test_indices_and_their_votes_match_nbclust(name):
    X, cuts = r_values.rows(name), r_values.table(name, "cuts_by_k")
    ones, tree = np.ones(len(X)), linkage(X, "ward")
    assert all(r_values.same_partition(cut(tree, k), cuts[f"ward_k{k}"]) for k in CANDIDATES)
    parts = {k: Scatter.of(X, ones, cut(tree, k)) for k in range(1, 12)}
    expected = r_values.table(name, "nbclust_ward_index").rename(columns=str.lower)
    votes = r_values.table(name, "nbclust_ward_best", index_col=0).best_k

    found = indices(X, ones, parts, CANDIDATES)

    assert len(found) == 19
    if name == "scenario_a":
        del found["Gamma"]  # not in that run of NbClust
    for index, ours in found.items():
        # Here NbClust's split tests do not describe the split from 8 to 9 clusters: see below.
        skipped = 8 if name == "ruspini" and index in ("Duda", "PseudoT2", "Beale") else None
        kept = expected.k != skipped
        assert ours.values[kept] == pytest.approx(expected[index.lower()][kept], abs=6e-5, rel=1e-9)
        assert ours.k == votes[index], index


def test_duda_judges_the_cluster_that_r_splits():
    X, cuts = r_values.rows("ruspini"), r_values.table("ruspini", "cuts_by_k")
    split = cuts.ward_k8 == cuts.groupby("ward_k8").ward_k9.nunique().idxmax()
    halves = [X[cuts.ward_k9 == half] for half in cuts.ward_k9[split].unique()]
    after, before = (sum(len(x) * x.var(axis=0).sum() for x in of) for of in (halves, [X[split]]))
    assert by_ward(X)["indices"]["Duda"]["values"][8 - 2] == pytest.approx(after / before)


@pytest.mark.parametrize("name", r_values.DATA_SETS)
def test_gap_matches_clusgap(name):
    expected = r_values.table(name, "clusgap_ward").query("`d.power` == 2")
    gap = gap_statistic(r_values.rows(name), None, largest=10)
    assert gap.log_w == pytest.approx(expected.logW)
    assert (abs(gap.gap - expected.gap) < 1.2 * expected["SE.sim"]).all()


def test_scenario_a_has_three_clusters():
    evidence = by_ward(r_values.rows("scenario_a"))
    assert (evidence["k"], evidence["supported"]) == (3, True)
    assert [evidence[way]["k"] for way in ("gap", "elbow", "silhouette")] == [3, 3, 2]
    assert json.loads(json.dumps(evidence, allow_nan=False)) == evidence


@pytest.mark.parametrize("k", [2, 5, 8])
def test_vote_finds_planted_clusters(k):
    X, _ = make_blobs(300, 8, centers=k, cluster_std=2, random_state=k)
    assert by_ward(X)["k"] == k


def test_partitions_need_not_nest():
    X, _ = make_blobs(200, 6, centers=4, random_state=0)
    evidence = choose_k(X, lambda k: KMeans(k, n_init=3, random_state=0).fit_predict(X))
    assert (evidence["k"], evidence["jump"]) == (4, None)


@pytest.mark.parametrize("width", [2, 10])
@pytest.mark.parametrize("shape", ["normal", "uniform"])
def test_one_cloud_supports_no_clusters(shape, width):
    X = getattr(np.random.default_rng(1), shape)(size=(300, width)) * np.arange(1, width + 1)
    evidence = by_ward(X)
    assert (evidence["supported"], evidence["gap"]["k"]) == (False, 1)


def test_support_is_judged_on_the_sample():
    blobs, _ = make_blobs(100, 3, centers=3, random_state=0)
    assert not by_ward(blobs, sample=np.random.default_rng(0).normal(size=(200, 3)))["supported"]


def test_weights_count_as_repeated_rows_in_the_variance_left():
    rng = np.random.default_rng(0)
    X, hits = rng.normal(size=(40, 3)), rng.integers(1, 6, 40)
    tree = linkage(X, "ward")
    weighted = choose_k(X, lambda k: cut(tree, k), range(2, 5), weights=hits)
    repeated = choose_k(X.repeat(hits, axis=0), lambda k: cut(tree, k).repeat(hits), range(2, 5))
    assert weighted["elbow"]["values"] == pytest.approx(repeated["elbow"]["values"])
    for index in ("DB", "Dunn", "Ratkowsky", "SDindex"):
        ours, expected = (e["indices"][index]["values"] for e in (weighted, repeated))
        assert ours == pytest.approx(expected)


def test_other_votes_are_counted():
    X = r_values.rows("ruspini")
    assert by_ward(X, other_votes={f"judge {i}": 7 for i in range(30)})["k"] == 7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("distinct", "copies"), [(2, 1), (2, 20), (3, 1), (4, 20)])
def test_few_distinct_rows_narrow_the_candidates(distinct, copies):
    X = np.column_stack([np.eye(distinct), np.ones(distinct)]).repeat(copies, axis=0)
    evidence = by_ward(X)
    assert evidence["candidates"] == list(range(2, distinct + 1))
    json.dumps(evidence, allow_nan=False)


def test_one_distinct_row_is_refused():
    with pytest.raises(ValueError, match="1 distinct rows"):
        by_ward(np.ones((5, 2)))
