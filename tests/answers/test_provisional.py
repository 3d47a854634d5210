import shutil
from dataclasses import replace

import pandas as pd
import pytest

from banksom.catalogue import feature_name
from banksom.months import Month
from banksom.settings import load_settings
from banksom.simulation import simulate
from tests.answers.hiding import Hidden
from tests.support import compute_features

DECEMBER = Month.parse("2025-12")


@pytest.fixture(scope="module")
def hidden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hidden")
    settings = load_settings(simulate(folder / "bank", 700, 12, seed=7).config)
    return Hidden(settings, DECEMBER, [4], folder)


@pytest.mark.parametrize("recipe", ["mixture", "kmeans", "thesis"])
def test_four_months_give_most_clients_the_segment_of_a_year(hidden, recipe):
    right, stated = hidden.judge(hidden.fit(recipe, 5))[4]
    assert right >= 0.8
    assert stated == pytest.approx(right, abs=0.07)


def test_a_provisional_segment_follows_splits_and_merges(hidden):
    split = hidden.fit("kmeans", 2).renumbered({1: 1, 2: 6})
    model = replace(hidden.fit("mixture", 5), splits={1: split}, merges={5: 4})
    assert hidden.judge(model)[4][0] >= 0.8


def ledger(months_of):
    """In a month marked x a client passes the rule, in l falls short, and in f only pays a fee."""
    rows = {"x": [(3000, "other"), (-50, "pos")], "l": [(10, "other")], "f": [(-5, "fee")]}
    return pd.DataFrame(
        (client, f"2025-{month:02}-{10 + day}", amount * month, kind, "food")
        for client, marks in months_of.items()
        for month, mark in enumerate(marks, start=1)
        for day, (amount, kind) in enumerate(rows.get(mark, []))
    ).set_axis(["client_id", "timestamp", "amount", "type", "category"], axis=1)


def test_joiners_are_told_from_leavers_and_rest_on_their_own_months(make_run, tmp_path):
    expected = {
        "established": ("xxxxxxxx-", None, None),
        "three months": ("     xxxx", "joiner", 3),
        "two months": ("      xxx", "joiner", None),
        "a poor first month": ("   lxxxx ", "joiner", 4),
        "only its first month short": ("  lxxxxx ", "joiner", 5),
        "new and poor": ("    xlxl ", "joiner", None),
        "left": ("xxxxxxx x", "leaver", None),
        "joined and left": ("   xxxx  ", "leaver", None),
        "only fees now": ("    xxxf ", "leaver", None),
        "back again": ("x    xxx ", "other", None),
        "a poor month": ("xxlxxxxx ", "other", None),
    }
    ledger({name: marks for name, (marks, _, _) in expected.items()}).to_csv(
        tmp_path / "bank.csv", index=False
    )
    own = {"Spent": {"sql": "sum(spent)"}}
    run = make_run(
        "2025-08",
        source={"files": [tmp_path / "bank.csv"]},
        eligibility={"months": 6, "min_debits": 1},
        features={
            "horizons": [6],
            "monthly": {"spent": "sum(-amount) filter (amount < 0)"},
            "own": own,
        },
    )
    clients, features = compute_features(run)

    found = pd.read_parquet(clients.statuses).set_index("client_id")[["kind", "provisional_months"]]
    found = found.astype(object).where(found.notna(), None)
    assert {name: (*row,) for name, *row in found.itertuples()} == {
        name: (kind, months) for name, (_, kind, months) in expected.items()
    }
    steps = [(step.clients, step.joiners, step.leavers) for step in clients.funnel]
    assert steps == [(11, 0, 0), (3, 4, 3), (1, 1, 0), (1, 0, 0)]

    # A month's card payment is 50 times its number, and September is after the as-of month.
    windows = pd.read_parquet(features.short_windows).rename(columns=feature_name)
    spent = {3: 50 * 21, 4: 50 * 26, 5: 50 * 30, 6: 50 * 33}
    assert sorted(windows["months"]) == [3, 3, 4, 4, 5, 5, 6]
    for name in ("Val_POS", "Val_Cat_food", "Spent"):
        assert windows[name].tolist() == windows["months"].map(spent).tolist()
    assert windows["Months_As_Client"].tolist() == windows["months"].tolist()


def test_a_joiner_needs_no_eligible_client_in_their_bucket(make_run, tmp_path, monkeypatch):
    bank = simulate(tmp_path / "bank", 6, 4, start=Month.parse("2025-01"))
    rows = pd.concat(map(pd.read_parquet, bank.transactions))
    is_early = (rows["client_id"] > rows["client_id"].min()) & (rows["timestamp"] < "2025-02")
    rows[~is_early].to_parquet(file := tmp_path / "rows.parquet")
    rule = {"months": 4, "min_months": 4, "min_inflow": 0, "min_debits": 1}
    sections = {"source": {"files": [file]}, "features": {"horizons": [4]}, "eligibility": rule}

    def short_windows():
        run = make_run("2025-04", **sections)
        clients, features = compute_features(run)
        windows = pd.read_parquet(features.short_windows)
        shutil.rmtree(run.workspace.root)
        return len(clients.eligible), windows.set_index(["client_id", "months"]).sort_index()

    _, in_one = short_windows()
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 10)
    buckets, in_many = short_windows()
    assert buckets >= 4 and in_many["is_joiner"].sum() >= 4
    pd.testing.assert_frame_equal(in_many, in_one, check_exact=True)
