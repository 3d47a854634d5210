from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from banksom.errors import BanksomError
from banksom.features import store
from tests.modelling.mixed_bank import MixedBank
from tests.stages import segment

BANK = MixedBank(600, separation=2)
ONE_FIT = {"features": {"horizons": [12]}, "sampling": {"fractions": [0.1]}}


@pytest.fixture(params=["stable", "thesis"])
def run(request, tmp_path_factory):
    def run_on(table, model=None, **given):
        model = {"recipe": request.param, **(model or {})}
        return segment(tmp_path_factory.mktemp("workspace"), table, model=model, **given)

    return run_on


def test_nine_fits_label_every_client_and_all_pairs_are_compared(run):
    result = run(BANK.features, ineligible=["007"])
    labels, by_fit = result.labels, result.by_fit
    assert list(by_fit) == [f"{h}M_SAMP{n}" for h in (3, 6, 12) for n in (1, 2, 3)]
    assert all(set(by_fit[fit]) == {1, 2, 3, 4, 5} for fit in by_fit)
    assert labels["segment"][BANK.ids].tolist() == by_fit["12M_SAMP1"][BANK.ids].tolist()
    assert labels.loc["007", "status"] == "low_inflow"
    assert pd.isna(labels.loc["007", "segment"])
    assert adjusted_rand_score(BANK.personas, labels["segment"][BANK.ids]) > 0.5

    stability = pd.read_csv(result.folder / "stability.csv")
    assert list(zip(stability["a"], stability["b"], strict=True)) == list(combinations(by_fit, 2))
    expected = [adjusted_rand_score(by_fit[a], by_fit[b]) for a, b in combinations(by_fit, 2)]
    assert stability["adjusted_rand"].tolist() == pytest.approx(expected)
    same = stability["a"].str[:2] == stability["b"].str[:2]
    between_samples = stability["adjusted_rand"][same].mean()
    assert result.manifest.stability.between_samples == pytest.approx(between_samples)
    assert [each.clients for each in result.manifest.segments] == [
        (labels["segment"] == number).sum() for number in range(1, 6)
    ]
    assert f"{between_samples:.2f} between samples" in result.summary


def test_labels_ignore_row_order_threads_and_chunks(run, monkeypatch):
    first = run(BANK.features, resources={"threads": 1}, **ONE_FIT)
    monkeypatch.setattr(store, "CHUNK_CLIENTS", 77)
    shuffled = BANK.features(12).sample(frac=1, random_state=0)
    second = run(shuffled, resources={"threads": 2}, **ONE_FIT)
    pd.testing.assert_frame_equal(first.labels, second.labels)


def test_an_outlier_is_left_out_of_training_and_still_gets_a_segment(run):
    table = BANK.features(12)
    table.loc[BANK.ids[0], "Val_Ct_Tran"] = 1e12
    result = run(table, **ONE_FIT)
    labels = result.labels
    assert labels.index[labels["status"] == "outlier"].tolist() == [BANK.ids[0]]
    assert labels["segment"].notna().all()
    assert result.manifest.fits["12M_SAMP1"].clients == 599
    assert result.manifest.stability.between_samples is None


def test_fixed_limits_replace_the_fences(run):
    limits = {"outlier_limits": {"Num_Dt_Tran_L12M": {"max": 600}}}
    labels = run(BANK.features, model=limits, **ONE_FIT).labels
    is_above = BANK.features(12)["Num_Dt_Tran"] > 600
    assert is_above.sum() > 6
    assert (labels["status"] == "outlier").tolist() == is_above.tolist()


@pytest.mark.parametrize(("clients", "k"), [(40, 5), (6, 5), (2, 2), (12, 10)])
def test_tiny_banks(run, clients, k):
    result = run(
        MixedBank(clients).features, model={"k": k, "k_range": [2, 10]}, features={"horizons": [3]}
    )
    assert set(result.segments) == set(range(1, k + 1))


def test_the_published_horizon_can_be_chosen(run):
    result = run(BANK.features, model={"horizon": 3}, sampling={"fractions": [1]})
    assert result.model.fit == "3M_SAMP1"


def test_fewer_clients_than_segments(run):
    with pytest.raises(BanksomError, match=r"4 clients are eligible.*Lower model\.k"):
        run(MixedBank(4).features)


@pytest.mark.parametrize("distinct", [1, 3])
def test_fewer_distinct_clients_than_segments(run, distinct):
    alike = BANK.features(12).iloc[np.arange(600) % distinct].set_axis(BANK.ids)
    with pytest.raises(BanksomError, match=f"show {distinct} distinct.*Lower model.k"):
        run(alike, **ONE_FIT)
