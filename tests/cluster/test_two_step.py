import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_blobs

from banksom.cluster import TwoStep
from banksom.validity.agreement import agreement
from tests.r_values import same_partition

# "Applying TwoStep cluster analysis for identifying bank customers", Table 2, from SPSS.
PUBLISHED_BIC = [26154.864, 25113.605, 24488.152, 24196.817, 24012.292, 23908.626, 23871.920]
CONTINUOUS = ["months_loan_duration", "amount", "installment_rate", "residence_history", "age"]
CONTINUOUS += ["existing_credits", "dependents"]
CATEGORICAL = ["credit_history", "purpose", "savings_balance", "employment_length"]
CATEGORICAL += ["personal_status", "property", "housing", "job", "default"]


@pytest.fixture(scope="module")
def credit(public_data):
    return pd.read_csv(public_data / "german_credit/credit_labelled.csv")[CONTINUOUS + CATEGORICAL]


def mixed(n, seed=0):
    X, truth = make_blobs(n, centers=8 * np.eye(3), random_state=seed)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    return frame.assign(kind=np.array(["x", "y", "y"])[truth]), truth


def test_german_credit_matches_spss(credit):
    model = TwoStep(categorical=CATEGORICAL).fit(credit)
    assert model.bic_[0] == pytest.approx(PUBLISHED_BIC[0], abs=5e-4)
    assert model.bic_[:7] == pytest.approx(PUBLISHED_BIC, rel=0.01)
    assert model.n_clusters_ == 3
    smallest = np.bincount(model.labels_).argmin()
    assert credit.property[model.labels_ == smallest].str.contains("unknown").mean() > 0.5
    leading = model.importance_.query("cluster == @smallest and test != 't'").nlargest(
        2, "statistic"
    )
    assert set(leading.variable) == {"property", "housing"}


@pytest.mark.parametrize("max_subclusters", [1024, 64])
def test_german_credit_in_another_order_gives_the_same_partition(credit, max_subclusters):
    model = TwoStep(categorical=CATEGORICAL, max_subclusters=max_subclusters)
    shuffled = credit.sample(frac=1, random_state=0)
    assert (model.fit_predict(credit)[shuffled.index] == model.fit_predict(shuffled)).all()


def test_tree_keeps_every_row_whatever_their_order():
    frame, truth = mixed(5000)
    model = TwoStep(max_subclusters=50).fit(frame)
    assert 25 <= len(model.subclusters_) <= 50
    counts = [5000, 0, 0, 0, 4999, 4999, 4999, (truth == 0).sum(), (truth > 0).sum()]
    assert model.subclusters_.sum(axis=0) == pytest.approx(counts, abs=1e-6)
    assert same_partition(model.labels_, truth)
    assert (TwoStep(max_subclusters=50).fit(frame[::-1]).subclusters_ == model.subclusters_).all()


def test_criteria_and_distance_by_hand():
    # Standardised, x is -0.5, -0.5, -0.5, 1.5: its variance is 0.75 with n and 1 with n - 1.
    model = TwoStep(2).fit(pd.DataFrame({"x": [0, 0, 0, 8], "kind": list("aaab")}))
    deviance = 4 * np.log(1 + 0.75) - 2 * (3 * np.log(3 / 4) + np.log(1 / 4))
    assert model.bic_ == pytest.approx([deviance + 3 * np.log(4), 6 * np.log(4)])
    assert model.aic_ == pytest.approx([deviance + 6, 12])
    assert model.linkage_[0, 2] == pytest.approx(deviance / 2)
    assert model.cluster_centers_ == pytest.approx(np.array([[0], [8]]))


def test_euclidean_distance_joins_the_nearest_centres():
    model = TwoStep(2, distance="euclidean", standardize=False).fit([[0], [2], [10]])
    assert model.linkage_[:, 2] == pytest.approx([2, 9])
    with pytest.raises(ValueError, match="takes no categorical"):
        TwoStep(distance="euclidean").fit(mixed(30)[0])


@pytest.mark.parametrize("distance", ["log-likelihood", "euclidean"])
def test_equal_rows_are_never_parted(distance):
    X = np.random.default_rng(0).normal(size=(40, 2)).repeat(50, axis=0)
    assert list(np.bincount(TwoStep(40, distance=distance).fit_predict(X))) == [50] * 40
    with pytest.raises(ValueError, match="40 distinct rows"):
        TwoStep(41, distance=distance).fit(X)


def test_importance_matches_scipy():
    frame, _ = mixed(90)
    model = TwoStep(3).fit(frame)
    found, members = model.importance_.set_index(["cluster", "variable"]), frame[model.labels_ == 1]
    observed = members.kind.value_counts().reindex(["x", "y"], fill_value=0)
    expected = {
        "b": stats.ttest_1samp(members.b, frame.b.mean()),
        "kind": stats.chisquare(observed, frame.kind.value_counts()[["x", "y"]] / 3),
    }
    for name, test in expected.items():
        assert found.statistic[1, name] == pytest.approx(test.statistic)
        assert found.p_value[1, name] == pytest.approx(test.pvalue, rel=1e-6, abs=0)


@pytest.mark.parametrize("distance", ["log-likelihood", "euclidean"])
def test_noise_is_set_aside(distance):
    frame, truth = mixed(900)
    strays = [[40, 40, 40], [-35, 0, 30], [0, -45, 0]]
    X = np.vstack([frame[["a", "b", "c"]], strays])
    labels = TwoStep(3, distance=distance, noise=0.25).fit_predict(X)
    assert list(labels[-3:]) == [-1, -1, -1]
    assert agreement(labels[:-3], truth).adjusted_rand > 0.97


def test_a_saved_model_labels_alike_and_learns_from_new_rows(tmp_path):
    frame, _ = mixed(600)
    model = TwoStep(max_subclusters=64).fit(frame)
    model.save(tmp_path / "model.json")
    loaded = TwoStep.load(tmp_path / "model.json")
    assert (loaded.predict(frame) == model.labels_).all()

    newcomers = mixed(600, seed=1)[0][:200].assign(kind="new")
    newcomers[["a", "b", "c"]] = np.random.default_rng(0).normal(8, size=(200, 3))
    assert set(loaded.predict(newcomers)) <= {0, 1, 2}
    loaded.partial_fit(newcomers)
    assert list(loaded.clusters_[:, 0]) == [200, 200, 200, 200]
    assert len(set(loaded.labels_)) == 1
    assert same_partition(loaded.predict(frame), model.labels_)


def test_another_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text('{"format": "banksom.TwoStep/2"}')
    with pytest.raises(ValueError, match="not a model in the format"):
        TwoStep.load(tmp_path / "model.json")


def test_missing_values_and_categories_alone():
    frame, truth = mixed(90)
    frame.loc[::9, "a"] = np.nan
    frame["kind"] = frame.kind.mask(truth == 2)
    assert same_partition(TwoStep(3).fit_predict(frame), truth)
    assert same_partition(TwoStep(3).fit_predict(frame[["kind"]]), truth)


def test_an_array_s_categorical_columns_go_by_position():
    frame, _ = mixed(90)
    by_name = TwoStep().fit(frame).bic_
    assert TwoStep(categorical=[3]).fit(frame.to_numpy()).bic_ == pytest.approx(by_name)
