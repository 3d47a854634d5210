"""The mixture recipe finds personas, small ones too, and neither habits nor account ages."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

from banksom.catalogue import STANDARD
from banksom.modelling import gaussians
from banksom.modelling.columns import standardise
from banksom.modelling.fitting import clean, train_model
from banksom.modelling.k_evidence import best_k, weigh_k
from banksom.modelling.preparation import transform
from banksom.modelling.recipe_choice import choose_recipe
from banksom.modelling.samples import Fit
from banksom.modelling.trials import Trials
from banksom.months import Month
from banksom.settings import Settings
from tests.modelling.family import features_of
from tests.modelling.random_bank import RandomBank
from tests.modelling.random_personas import random_personas

DECEMBER = Month.parse("2025-12")
SETTINGS = Settings()


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    """A persona of 3%. A stop order, which 4% have, takes a third of their income."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("personas")
    bank = RandomBank(random_personas(rng, [0.45, 0.3, 0.22, 0.03], 1.2), 2000, rng, young=0.3)
    bank.stops, bank.stops_have_category = (rng.random(2000) < 0.04) * bank.income / 3, True
    features = features_of(bank.write(folder / "bank", categories=True), DECEMBER, folder / "work")
    assert features.by_horizon[12].index.tolist() == bank.ids.tolist()
    return SimpleNamespace(truth=bank, table=features.by_horizon[12], catalogue=features.catalogue)


def segments(bank, k):
    fit = Fit(12, 1, k, "mixture")
    training = clean(SETTINGS, bank.catalogue, fit, bank.table)
    return train_model(SETTINGS, DECEMBER, fit, training).predict(bank.table)


def best_jaccard(group, labels):
    return max((group & (labels == n)).sum() / (group | (labels == n)).sum() for n in set(labels))


def test_a_persona_of_three_percent_gets_a_segment(bank):
    labels = segments(bank, 4)
    assert best_jaccard(bank.truth.personas == 3, labels) > 0.8
    assert adjusted_rand_score(bank.truth.personas, labels) > 0.9


@pytest.mark.parametrize("k", [4, 5])
def test_a_habit_gets_no_segment_even_where_one_is_spare(bank, k):
    assert best_jaccard(bank.truth.stops > 0, segments(bank, k)) < 0.15


def test_young_accounts_get_no_segment(bank):
    is_young = pd.Series(bank.truth.joins > 0).groupby(segments(bank, 5)).mean()
    assert is_young.between(0.15, 0.5).all()


def test_the_default_chooses_the_mixture_and_the_true_k(bank):
    mixture = Trials(SETTINGS, bank.catalogue, bank.table, "mixture")
    trials, choice = choose_recipe(SETTINGS, mixture, None)
    assert choice.chosen == "mixture"
    assert best_k(weigh_k(trials))[0] == 4


def test_the_halves_share_no_client(bank):
    trials = Trials(SETTINGS, bank.catalogue, bank.table, "mixture")
    ((a, b),) = trials.halves
    assert a.training.features.index.intersection(b.training.features.index).empty
    assert min(len(a.training.features), len(b.training.features)) >= 990
    assert trials.between_halves(4) == pytest.approx(adjusted_rand_score(a.labels(4), b.labels(4)))


def test_a_client_of_four_months_is_seen_like_one_of_twelve_with_the_same_months():
    table = pd.DataFrame(
        [[1200, 24, 100, 0.5, 0.25, 1, 30], [400, 8, 100, 2 / 12, 1 / 12, 1, 4]],
        columns=[
            *("Val_CW", "Num_CW", "Ave_Dt", "Num_CW_Months", "Time_Since_CW", "Time_Since_App"),
            "Months_As_Client",
        ],
    )
    others = table.iloc[:1] / 2
    columns = standardise(pd.concat([table, others]), STANDARD, 12, 3)[0].columns
    assert [column.name for column in columns] == [*table.columns[:-1]]
    old, young = transform(table, columns).T
    assert young == pytest.approx(old)


def test_the_nearest_centre_is_the_likeliest_gaussian(monkeypatch):
    for name, plain in {"RIDGE": 0, "HARDNESS": 1, "SIZE_WEIGHT": 1, "TOLERANCE": 1e-9}.items():
        monkeypatch.setattr(gaussians, name, plain)
    rng = np.random.default_rng(0)
    shares, means = np.array([0.7, 0.25, 0.05]), np.array([[0, 0, 0], [2, 0, 3], [0, 3, 1]])
    covariance = np.array([[4, 1.5, 0], [1.5, 1, 0], [0, 0, 1]])
    truth = rng.choice(3, 20_000, p=shares)
    points = 5 + means[truth] + rng.multivariate_normal(np.zeros(3), covariance, len(truth))
    clients = gaussians.Clients(points)
    found = clients.refine(clients.estimate(np.eye(3)[:, truth]), 100)
    assert found.shares == pytest.approx(shares, abs=0.01)
    assert np.linalg.inv(found.precision) == pytest.approx(covariance, abs=0.1)

    fitted = [
        multivariate_normal(m + clients.middle, np.linalg.inv(found.precision)) for m in found.means
    ]
    densities = found.shares[:, None] * [each.pdf(points) for each in fitted]
    assert (clients.as_cut(found).clusters_at(points) == densities.argmax(axis=0)).mean() > 0.9999
    constant = 3 / 2 * np.log(2 * np.pi)
    assert clients.log_likelihood(found) == pytest.approx(
        np.log(densities.sum(axis=0)).mean() + constant
    )
