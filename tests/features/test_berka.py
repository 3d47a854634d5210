"""Real accounts, whose file order and ids say nothing of the order within a day."""

from datetime import date

import pandas as pd

from banksom.settings import load_settings
from tests.features.harness import run_settings
from tests.features.plain import month_of


def test_berka_matches_the_reference_features(public_data, tmp_path):
    settings = load_settings(public_data / "berka" / "banksom.toml")
    run = run_settings(tmp_path, settings, month_of(date(1994, 2, 1)))

    expected = pd.read_csv(public_data / "berka" / "expected_1994-02.csv", dtype={"client_id": str})
    expected = expected.set_index("client_id").sort_index()
    tables = [
        pd.read_parquet(run.features.files[horizon]).set_index("client_id") for horizon in (3, 12)
    ]
    found = pd.concat(tables, axis=1).sort_index()
    assert expected.shape == (742, 90)
    # The reference has six decimals.
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=0, atol=1e-6)
