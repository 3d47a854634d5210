"""The product, on shuffled rows, against the plain reading, on rows in their true order."""

from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from banksom.features.partials.movements import ROW, sort_by_time
from tests.features import plain
from tests.features.harness import read_features, read_statuses, run_product
from tests.features.ledgers import random_ledger

# A leap February ends one window and lies inside the others.
FEBRUARY = plain.month_of(date(2024, 2, 1))
SCENARIOS = {
    "usual horizons": {
        "as_of": FEBRUARY + 2,
        "horizons": (3, 6, 12),
        "rule": {"months": 12, "min_inflow": 2000, "min_debits": 2, "min_months": 2},
    },
    "dates only, small currency": {
        "as_of": FEBRUARY,
        "horizons": (1, 4),
        "rule": {"months": 2, "min_inflow": 100, "min_debits": 1},
        "money_scale": 0.1,
        "timed": False,
    },
    "rule longer than the windows, large currency": {
        "as_of": FEBRUARY + 1,
        "horizons": (2, 5),
        "rule": {"months": 7, "min_inflow": 5000, "min_debits": 3, "min_months": 2},
        "money_scale": 2.5,
    },
}


def compare(folder, seed, as_of, horizons, rule, money_scale=1, timed=True, clients=120):
    # The ledger runs from before the windows until after them.
    months = range(as_of - max(*horizons, rule["months"]) - 1, as_of + 2)
    rows = random_ledger(seed, clients, months, timed)
    ledgers = plain.by_client(rows)
    quality = {client: number % 2 for number, client in enumerate(ledgers)}
    features = {"horizons": horizons, "money_scale": money_scale}
    run = run_product(
        folder, rows, as_of, quality, seed, timed, eligibility=rule, features=features
    )

    eligible = sorted(c for c in ledgers if plain.is_eligible(ledgers[c], as_of, **rule))
    assert clients / 4 < len(eligible) < clients
    statuses = read_statuses(run)
    assert sorted(c for c, status in statuses.items() if status == "eligible") == eligible
    assert set(statuses) >= {r.client_id for r in rows if 0 <= as_of - r.month < max(horizons)}

    for horizon in horizons:
        expected = pd.DataFrame(
            [plain.features(ledgers[c], as_of, horizon, money_scale, quality[c]) for c in eligible],
            index=eligible,
        )
        found = read_features(run, horizon)
        assert list(found.index) == eligible
        assert sorted(found.columns) == sorted(expected.columns)
        found = found[expected.columns]
        wrong = [
            (eligible[i], expected.columns[j], horizon, found.iat[i, j], expected.iat[i, j])
            for i, j in np.argwhere(~np.isclose(found, expected, rtol=1e-9, atol=1e-12))
        ]
        assert wrong == []


@pytest.mark.parametrize(("seed", "scenario"), list(enumerate(SCENARIOS)))
def test_features_match_the_plain_reading(tmp_path, monkeypatch, seed, scenario):
    if seed == 1:
        monkeypatch.setattr("banksom.features.tables.CLIENTS_PER_GB", 5)
    compare(tmp_path, seed, **SCENARIOS[scenario])


def test_accounts_of_any_length_are_put_in_order_of_time():
    lengths = [0, 1, 2, 99, 100, 101, 5000]
    bounds = np.cumsum([0, *lengths])
    times = np.random.default_rng(0).integers(0, 3000, bounds[-1])
    rows = np.zeros(len(times), ROW)
    rows["time"], rows["amount"] = times, np.arange(len(times))
    sort_by_time(rows, bounds, np.empty(1, ROW))
    ordered, positions = rows["time"], rows["amount"]
    for start, end in pairwise(bounds):
        assert ordered[start:end].tolist() == sorted(times[start:end])
        assert sorted(positions[start:end]) == [*range(start, end)]
    assert (times[positions] == ordered).all()
