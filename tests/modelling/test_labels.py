from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from banksom.errors import BanksomError
from banksom.modelling import features
from banksom.modelling.summary import summary_lines
from tests.modelling import support
from tests.modelling.mixed_bank import MixedBank
from tests.modelling.support import write_features

segment = partial(support.segment, evidence=False)

BANK = MixedBank(600, separation=2)
ONE_FIT = {"features": {"horizons": [12]}, "sampling": {"fractions": [0.1]}}


@pytest.fixture(params=["stable", "thesis"])
def make(request, make_run):
    def run_on(features_of, ineligible=(), model=None, **sections):
        run = make_run(model={"recipe": request.param, **(model or {})}, **sections)
        write_features(run, features_of, ineligible)
        return run

    return run_on


def test_nine_fits_label_every_client_and_all_pairs_are_compared(make):
    run = make(BANK.features, ineligible=["007"])
    labels = segment(run)
    by_fit = pd.read_parquet(run.folder / "fit_labels.parquet").set_index("client_id")
    assert list(by_fit) == [f"{h}M_SAMP{n}" for h in (3, 6, 12) for n in (1, 2, 3)]
    assert all(set(by_fit[fit]) == {1, 2, 3, 4, 5} for fit in by_fit)
    assert labels["segment"][BANK.ids].tolist() == by_fit["12M_SAMP1"][BANK.ids].tolist()
    assert labels.loc["007", "status"] == "low_inflow"
    assert pd.isna(labels.loc["007", "segment"])
    assert adjusted_rand_score(BANK.personas, labels["segment"][BANK.ids]) > 0.5

    stability = pd.read_csv(run.folder / "stability.csv")
    assert list(zip(stability["a"], stability["b"], strict=True)) == list(combinations(by_fit, 2))
    expected = [adjusted_rand_score(by_fit[a], by_fit[b]) for a, b in combinations(by_fit, 2)]
    assert stability["adjusted_rand"].tolist() == pytest.approx(expected)
    manifest = run.notes()
    same = stability["a"].str[:2] == stability["b"].str[:2]
    between_samples = stability["adjusted_rand"][same].mean()
    assert manifest["stability"]["between_samples"] == pytest.approx(between_samples)
    assert [s["clients"] for s in manifest["segments"]] == [
        (labels["segment"] == number).sum() for number in range(1, 6)
    ]
    assert f"{between_samples:.2f} between samples" in " ".join(summary_lines(manifest))


def test_labels_ignore_row_order_threads_and_chunks(make, monkeypatch):
    first = segment(make(BANK.features, resources={"threads": 1}, **ONE_FIT))
    monkeypatch.setattr(features, "CHUNK_CLIENTS", 77)
    shuffled = BANK.features(12).sample(frac=1, random_state=0)
    second = segment(make(lambda _: shuffled, resources={"threads": 2}, **ONE_FIT))
    pd.testing.assert_frame_equal(first, second)


def test_an_outlier_is_left_out_of_training_and_still_gets_a_segment(make):
    table = BANK.features(12)
    table.loc[BANK.ids[0], "Val_Ct_Tran"] = 1e12
    run = make(lambda _: table, **ONE_FIT)
    labels = segment(run)
    assert labels.index[labels["status"] == "outlier"].tolist() == [BANK.ids[0]]
    assert labels["segment"].notna().all()
    assert run.notes()["fits"]["12M_SAMP1"]["clients"] == 599
    assert "not measured" in " ".join(summary_lines(run.notes()))


def test_fixed_limits_replace_the_fences(make):
    limits = {"outlier_limits": {"Num_Dt_Tran_L12M": {"max": 600}}}
    labels = segment(make(BANK.features, model=limits, **ONE_FIT))
    is_above = BANK.features(12)["Num_Dt_Tran"] > 600
    assert is_above.sum() > 6
    assert (labels["status"] == "outlier").tolist() == is_above.tolist()


@pytest.mark.parametrize(("clients", "k"), [(40, 5), (6, 5), (2, 2), (12, 10)])
def test_tiny_banks(make, clients, k):
    run = make(MixedBank(clients).features, model={"k": k}, features={"horizons": [3]})
    assert set(support.segment(run)["segment"]) == set(range(1, k + 1))


def test_the_published_horizon_can_be_chosen(make):
    run = make(BANK.features, model={"horizon": 3}, sampling={"fractions": [1]})
    segment(run)
    assert run.notes()["model"]["fit"] == "3M_SAMP1"


def test_fewer_clients_than_segments(make):
    with pytest.raises(BanksomError, match=r"4 clients are eligible.*Lower model\.k"):
        segment(make(MixedBank(4).features))


@pytest.mark.parametrize("distinct", [1, 3])
def test_fewer_distinct_clients_than_segments(make, distinct):
    alike = BANK.features(12).iloc[np.arange(600) % distinct].set_axis(BANK.ids)
    with pytest.raises(BanksomError, match=f"show {distinct} distinct.*Lower model.k"):
        segment(make(lambda _: alike, **ONE_FIT))
