import re
import shutil

import pandas as pd
import pytest

from banksom.features.partials.store import CODE
from banksom.settings import load_settings
from banksom.workspace.fingerprints import PACKAGE
from tests.support import compute_features


@pytest.fixture
def extracts(small_bank, tmp_path):
    return shutil.copytree(small_bank.config.parent / "transactions", tmp_path / "in [1]")


@pytest.fixture
def features(make_run, small_bank, extracts):
    def compute(month):
        settings = load_settings(small_bank.config, [extracts])
        run = make_run(month, **dict(settings))
        return (
            pd.read_parquet(compute_features(run)[1].files[3]).set_index("client_id").sort_index()
        )

    return compute


def built(tmp_path):
    files = (tmp_path / "workspace").glob("cache/partials/*/clients-*")
    return {(path.parent.name[:7], path.stat().st_mtime_ns) for path in files}


def test_only_a_changed_month_and_those_after_it_are_rebuilt(features, extracts, tmp_path):
    features("2025-05")
    until_may = built(tmp_path)
    original = features("2025-06")
    until_june = built(tmp_path)
    assert [month for month, _ in until_june - until_may] == ["2025-06"]

    april = extracts / "2025-04.parquet"
    rows = pd.read_parquet(april)
    rows[rows["type"] != "air"].to_parquet(april)
    corrected = features("2025-06")
    assert sorted(month for month, _ in built(tmp_path) - until_june) == [
        "2025-04",
        "2025-05",
        "2025-06",
    ]
    assert corrected["Num_Air_L3M"].sum() < original["Num_Air_L3M"].sum()

    shutil.rmtree(tmp_path / "workspace" / "cache")
    pd.testing.assert_frame_equal(features("2025-06"), corrected, check_exact=True)


def test_buckets_change_no_feature(features, tmp_path, monkeypatch):
    in_one_bucket = features("2025-03")
    shutil.rmtree(tmp_path / "workspace" / "cache")
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", 1000)
    pd.testing.assert_frame_equal(features("2025-03"), in_one_bucket, check_exact=True)
    assert list((tmp_path / "workspace").glob("cache/partials/*/clients-3.parquet"))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[100] ^= 4
    path.write_bytes(content)


def test_damaged_partials_are_rebuilt(features, tmp_path):
    sound = features("2025-06")
    damages = {
        "2025-06*/clients-*": flip_a_bit,
        "2025-05*/accounts-*": lambda path: path.write_bytes(path.read_bytes()[:50]),
        "2025-04*/clients-*": lambda path: path.unlink(),
        "2025-02*/checksums.json": lambda path: path.write_text("{"),
    }
    before = built(tmp_path)
    for pattern, damage in damages.items():
        (path,) = (tmp_path / "workspace/cache/partials").glob(pattern)
        damage(path)
    pd.testing.assert_frame_equal(features("2025-06"), sound, check_exact=True)
    assert sorted(month for month, _ in built(tmp_path) & before) == ["2025-01", "2025-03"]


def test_the_key_covers_all_that_shapes_the_partials():
    covered = {path for pattern in CODE for path in PACKAGE.glob(pattern)}
    code = "".join(path.read_text() for path in covered if path.suffix == ".py")
    queries = {PACKAGE / f"sql/{name}.sql" for name in re.findall(r'"(partials/\w+)"', code)}
    assert len(queries) > 5
    assert covered >= {
        *queries,
        PACKAGE / "catalogue/channels.py",
        PACKAGE / "sql/ledger/transactions.sql",
    }
