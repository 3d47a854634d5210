"""Whole runs with suites, on a bank whose ids and one amount are markers."""

import hashlib
import logging
import re
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

from banksom.cli.check import check
from banksom.errors import GateError
from banksom.months import Month
from banksom.operations.freshness import why_stale
from banksom.operations.summary import closing_lines
from banksom.settings import load_settings
from banksom.suites.batches import LABEL_TYPES
from banksom.workspace import Workspace
from banksom.workspace.manifest import read_manifest
from tests.ledger.bank import changed, make_rows, write_csv
from tests.suites.support import BETWEEN, expect, write_suite
from tests.support import snapshot

MARCH = Month.parse("2025-03")
SETTINGS = """
source.files = ["bank.csv"]
gates.suites = "checks"
eligibility.months = 3
features.horizons = [2, 3]
sampling.fractions = [1.0]
model = { k = 3, k_range = [2, 3] }
"""
MARKERS = re.compile("MARKER|9,?876")
MARKUP = "<script>alert(1)</script>"
QUOTING = {"result_format": {"result_format": "COMPLETE", "include_unexpected_rows": True}}
# Each is broken, and Great Expectations would quote a marker for it.
BROKEN_BY_IDS = [
    expect("column_values_to_match_regex", "client_id", "warning", regex="^x", **QUOTING),
    expect("column_distinct_values_to_be_in_set", "client_id", "warning", value_set=["x"]),
    expect("column_most_common_value_to_be_in_set", "client_id", "info", value_set=["x"]),
    expect("column_values_to_not_be_in_set", "client_id", "warning", value_set=["MARKER0007"]),
]
ONE_CLIENT = {"row_condition": "client_id == 'MARKER0007'"}
SUITES = {
    "ledger": [
        expect(BETWEEN, "amount", "warning", MARKUP, max_value=9500),
        expect("column_max_to_be_between", "amount", "warning", max_value=9500),
        expect("column_max_to_be_between", "amount", "warning", max_value=0, **ONE_CLIENT),
        expect("column_values_to_be_in_set", "type", "info", value_set=[MARKUP]),
        expect("column_values_to_not_be_null", "timestamp"),
        *BROKEN_BY_IDS,
    ],
    "features": [
        expect(BETWEEN, "Val_CW_L3M", "warning", max_value=2500),
        expect(
            "column_pair_values_a_to_be_greater_than_b",
            column_A="Val_Dt_Tran_L3M",
            column_B="Val_Dt_Tran_L2M",
        ),
        *BROKEN_BY_IDS,
    ],
    "labels": [expect(BETWEEN, "segment", "warning", max_value=2), *BROKEN_BY_IDS],
}


def run(folder, **options):
    from banksom.flows.segmentation import segment_clients

    settings = load_settings(folder / "banksom.toml")
    return segment_clients(settings, Workspace(folder / "workspace"), MARCH, **options)


@pytest.fixture(scope="module")
def published(prefect_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bank")
    rows = make_rows(clients=80, months=3, rows_a_month=12)
    rows = changed(rows, client_id=lambda row: "MARKER" + row["client_id"], balance=None)
    next(row for row in rows if row["amount"] > 0)["amount"] = 9876.54
    write_csv(folder / "bank.csv", rows)
    (folder / "banksom.toml").write_text(SETTINGS)
    for name, expectations in SUITES.items():
        write_suite(folder / "checks", name, *expectations)

    log, handler = [], logging.Handler()
    handler.emit = lambda record: log.append(handler.format(record))
    loggers = [logging.getLogger(name) for name in ("", "prefect", "banksom")]
    for logger in loggers:
        logger.addHandler(handler)
    results = run(folder)
    for logger in loggers:
        logger.removeHandler(handler)
    return SimpleNamespace(
        folder=folder,
        results=results,
        log="\n".join(log),
        manifest=read_manifest(results),
        artifacts=artifacts(),
    )


def artifacts():
    from prefect import get_client
    from prefect.client.schemas.sorting import ArtifactSort

    # The server gives one page, and other tests fill it too.
    with get_client(sync_client=True) as client:
        newest = client.read_artifacts(sort=ArtifactSort.CREATED_DESC)
    return {artifact.key: str(artifact.data) for artifact in reversed(newest)}


@pytest.fixture
def folder(published, tmp_path):
    return shutil.copytree(published.folder, tmp_path / "bank", symlinks=True)


def test_warnings_count_real_rows_and_are_shown_everywhere(published):
    features = pd.read_parquet(published.results / "features_l3m.parquet")
    labels = pd.read_parquet(published.results / "labels.parquet")
    assert list(labels.columns) == list(LABEL_TYPES)
    findings = {
        "ledger": "2025-01 (1 of 960 rows)",
        "features": f"2025-03 ({(features['Val_CW_L3M'] > 2500).sum()} of {len(features)} rows)",
        "labels": f"2025-03 ({(labels['segment'] > 2).sum()} of {len(features)} rows)",
    }
    for name, finding in findings.items():
        gate = published.manifest.gates[f"{name}.json"]
        content = (published.folder / "checks" / f"{name}.json").read_bytes()
        assert gate.sha256 == hashlib.sha256(content).hexdigest()
        assert (gate.warnings[0].severity, gate.warnings[0].finding) == ("warning", finding)
        assert finding in "\n".join(closing_lines(published.manifest))
        assert finding in published.artifacts["gates-2025-03"]
        assert finding in (published.results / "report.html").read_text()
        assert finding in (published.results / "data_docs" / f"{name}.html").read_text()
        assert f"{name}.html" in (published.results / "data_docs" / "index.html").read_text()


def test_no_id_or_amount_leaves_the_tables(published):
    pages = [*published.results.rglob("*.html"), published.results / "manifest.json"]
    texts = {path.name: path.read_text() for path in pages}
    texts |= {"log": published.log, "artifact": published.artifacts["gates-2025-03"]}
    assert "Warning from ledger.json" in published.log and len(pages) == 6
    for name, text in texts.items():
        # Pictures and hashes hold any digits.
        assert not MARKERS.search(re.sub(r"base64,[^\"]*|[0-9a-f]{12,}|[.-]\d{4,}", "", text)), name


def test_data_docs_load_nothing_and_keep_text_as_text(published):
    for page in (published.results / "data_docs").iterdir():
        assert not re.search(r"https?:|<script|<link|<img", page.read_text())
    assert (published.results / "data_docs/ledger.html").read_text().count("&lt;script&gt;") == 2


def test_an_edited_suite_is_run_and_its_failure_publishes_nothing(folder):
    before = snapshot(folder / "workspace" / "results")
    write_suite(folder / "checks", "labels", *(e | {"severity": "critical"} for e in BROKEN_BY_IDS))
    with pytest.raises(GateError, match=r"labels\.json.*\n.*on client_id.*80 of 80 rows") as error:
        run(folder)
    assert snapshot(folder / "workspace" / "results") == before
    assert "FAILED" in artifacts()["gates-2025-03"]
    assert not MARKERS.search(str(error.value) + artifacts()["gates-2025-03"])


def test_a_month_is_stale_only_for_a_suite_that_it_has_not_met(folder):
    def reasons():
        settings = load_settings(folder / "banksom.toml")
        return list(why_stale(settings, Workspace(folder / "workspace"), None, MARCH))

    (folder / "checks" / "labels.json").unlink()
    assert reasons() == []
    write_suite(folder / "checks", "features", SUITES["features"][0])
    assert reasons() == ["the suite features.json is new or has changed"]
    shutil.rmtree(folder / "checks")
    assert reasons() == ["the folder gates.suites cannot be used"]


def test_check_judges_the_ledger_suite(folder):
    write_suite(folder / "checks", "ledger", expect(BETWEEN, "amount", max_value=9500))
    with pytest.raises(GateError, match=re.escape("broken in 2025-01 (1 of 960 rows)")):
        check(None, str(MARCH), folder / "banksom.toml", folder / "workspace")
