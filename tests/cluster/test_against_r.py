"""Labels, medoids, trees and coefficients, against R's stats and cluster packages."""

import numpy as np
import pytest

from banksom.cluster import CLARA, DIANA, PAM, Agglomerative
from banksom.cluster.methods import METHODS
from banksom.cluster.ward import cut
from banksom.validity.agreement import agreement
from tests import r_values
from tests.r_values import DATA_SETS, same_partition

R_NAMES = {"ward": "ward.D2"}
LINKAGES = ["single", "complete", "average", "mcquitty", "centroid", "median", "ward"]


def r_tree(name, method):
    """R's merges in SciPy's numbering."""
    merges = r_values.table(name, "merges").query("method == @method")
    sides = merges[["left", "right"]].to_numpy()
    return np.sort(np.where(sides < 0, -sides - 1, sides + len(merges)), axis=1), merges.height


@pytest.mark.parametrize(("name", "k"), DATA_SETS.items())
def test_kmeans(name, k):
    fitted = METHODS["kmeans"].fit(r_values.rows(name), k)
    assert same_partition(fitted.labels_, r_values.table(name, "labels").kmeans)
    assert fitted.inertia_ == pytest.approx(r_values.summary(name)["kmeans"]["tot_withinss"])


@pytest.mark.parametrize(("name", "k"), DATA_SETS.items())
def test_pam(name, k):
    X = r_values.rows(name)
    assert list(PAM(k).fit(X).labels_ + 1) == list(r_values.table(name, "labels").pam)
    for expected in r_values.summary(name)["pam_by_k"]:
        built, swapped = PAM(expected["k"], max_iter=0).fit(X), PAM(expected["k"]).fit(X)
        assert built.inertia_ / len(X) == pytest.approx(expected["objective"]["build"])
        assert swapped.inertia_ / len(X) == pytest.approx(expected["objective"]["swap"])
        assert list(built.medoid_indices_ + 1) == expected["build_medoids"]
        assert list(swapped.medoid_indices_ + 1) == expected["medoids"]


@pytest.mark.parametrize(("name", "k"), DATA_SETS.items())
def test_clara_fits_at_least_as_well_as_r(name, k):
    X = r_values.rows(name)
    assert CLARA(k).fit(X).inertia_ / len(X) <= r_values.summary(name)["clara"]["objective"] + 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_clara_recovers_scenario_a(seed):
    labels = CLARA(3, random_state=seed).fit_predict(r_values.rows("scenario_a"))
    assert agreement(labels, r_values.table("scenario_a", "data")["class"]).rand >= 0.98


@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkage_without_ties_gives_r_s_tree(linkage):
    method = R_NAMES.get(linkage, linkage)
    fitted = Agglomerative(3, linkage=linkage).fit(r_values.rows("scenario_a"))
    merges, heights = r_tree("scenario_a", method)
    assert (fitted.linkage_[:, :2] == merges).all()
    assert fitted.linkage_[:, 2] == pytest.approx(heights)
    assert same_partition(fitted.labels_, r_values.table("scenario_a", "labels")[method])
    expected = r_values.summary("scenario_a")["agglomerative_coefficient"][method]
    assert fitted.agglomerative_coefficient_ == pytest.approx(expected)


@pytest.mark.parametrize("name", ["iris", "ruspini"])
@pytest.mark.parametrize("linkage", LINKAGES)
def test_linkage_with_ties_gives_r_s_clusters(name, linkage):
    labels = Agglomerative(DATA_SETS[name], linkage=linkage).fit_predict(r_values.rows(name))
    assert same_partition(labels, r_values.table(name, "labels")[R_NAMES.get(linkage, linkage)])


@pytest.mark.parametrize(("name", "k"), DATA_SETS.items())
def test_diana(name, k):
    fitted, cuts = DIANA(k).fit(r_values.rows(name)), r_values.table(name, "cuts_by_k")
    merges, heights = r_tree(name, "diana")
    assert same_partition(fitted.labels_, r_values.table(name, "labels").diana)
    assert all(same_partition(cut(fitted.linkage_, k), cuts[f"diana_k{k}"]) for k in range(2, 11))
    assert fitted.linkage_[:, 2] == pytest.approx(heights)
    expected = r_values.summary(name)["divisive_coefficient"]
    assert fitted.divisive_coefficient_ == pytest.approx(expected)
    if name == "scenario_a":
        assert same_partition(cut(fitted.linkage_, 300), cut(np.c_[merges, heights], 300))
