"""What Prefect records of a run with nine fits."""

import json
import re
from itertools import pairwise
from types import SimpleNamespace

import pandas as pd
import pytest

from banksom.errors import GateError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.settings.features import Features
from banksom.settings.model import Sampling
from banksom.workspace import Workspace
from tests.commands import CHECKOUT
from tests.operations.support import Api, eventually

MONTH = Month.parse("2025-06")
FITS = [f"{horizon}M_SAMP{sample}" for horizon in (1, 2, 3) for sample in (1, 2, 3)]


@pytest.fixture(scope="module")
def run(prefect_server, small_bank, tmp_path_factory):
    from banksom.flows.segmentation import segment_clients
    from banksom.tasks.records import flush_records

    nine_fits = {"features": Features(horizons=(1, 2, 3)), "sampling": Sampling()}
    settings = load_settings(small_bank.config).model_copy(update=nine_fits)
    workspace, api = Workspace(tmp_path_factory.mktemp("graph")), Api(prefect_server)
    results = segment_clients(settings, workspace, MONTH)
    flush_records()
    manifest = json.loads((results / "manifest.json").read_bytes())
    return SimpleNamespace(
        api=api, settings=settings, workspace=workspace, results=results, manifest=manifest
    )


def last_artifacts(run):
    found = run.api.of_run("artifacts", run.api.flow_runs(run.workspace)[-1])
    return {artifact["key"]: artifact for artifact in found}


@pytest.fixture(scope="module")
def parents(run):
    flow_run = run.api.flow_runs(run.workspace)[0]

    def whole_graph():
        nodes = dict(run.api.http.get(f"/flow_runs/{flow_run['id']}/graph-v2").json()["nodes"])
        is_whole = len(nodes) >= len(run.manifest["timings"]) + 3
        return is_whole and all(n["state_type"] == "COMPLETED" for n in nodes.values()) and nodes

    nodes = eventually(whole_graph, 60)
    names = {id: node["label"].rpartition("2025-06 ")[2] for id, node in nodes.items()}
    return {names[id]: {names[p["id"]] for p in node["parents"]} for id, node in nodes.items()}


def ancestors(parents, name):
    found = set(parents[name])
    while more := {parent for each in found for parent in parents[each]} - found:
        found |= more
    return found


def test_publishing_descends_from_every_other_stage_in_one_graph(parents):
    assert ancestors(parents, "publish") == set(parents) - {"publish", "artifacts"}
    assert "publish" in parents["artifacts"]
    gates = {"ledger gate", "partials gate", "features", "names and labels"}
    assert ancestors(parents, "publish") >= {
        "ingest",
        "report",
        *gates,
        *(f"fit {fit}" for fit in FITS),
    }
    assert "ledger gate" in ancestors(parents, "partials of bucket 0")
    assert parents["fit 2M_SAMP3"] == {"draw samples", "choose recipe and K"}
    assert parents["label by the fits"] == {"features", *(f"fit {fit}" for fit in FITS)}
    assert {"drift", "compare fits", "history"} <= parents["choose model"]


def test_the_manual_draws_that_graph(parents):
    manual = (CHECKOUT / "docs/pipeline.md").read_text()
    one_of = {
        "partials of each bucket": "partials of bucket 0",
        "fit, nine times": "fit 3M_SAMP1",
    }
    boxes = {key: one_of.get(name, name) for key, name in re.findall(r'(\w+)\["(.+?)"]', manual)}
    only_if_set = re.findall(r"-\.-> (\w+)", manual)
    drawn = {name: set() for key, name in boxes.items() if key not in only_if_set}
    for line in re.findall(r".*-->.*", manual):
        for source, target in pairwise(re.findall(r"(?:^ +|--> )(\w+)", line)):
            drawn[boxes[target]].add(boxes[source])
    assert {name for name in parents if "SAMP" not in name} <= set(drawn)
    for name in drawn:
        assert ancestors(drawn, name) == ancestors(parents, name) & set(drawn), name


def test_nine_fits_pass_their_gates_and_label_everyone(run):
    assert list(run.manifest["fits"]) == FITS
    of_fits = {f"{suite} {fit}" for suite in ("matrix", "model") for fit in FITS}
    assert set(run.manifest["gates"]) == {"ledger", "partials", "features", "labels", *of_fits}
    labels = pd.read_parquet(run.results / "labels.parquet").dropna(subset="segment")
    both = labels.merge(pd.read_parquet(run.results / "fit_labels.parquet"), on="client_id")
    assert len(both) == len(labels) > 250
    assert both["segment"].tolist() == both["3M_SAMP1"].tolist()


def test_the_artifacts_have_the_headline_figures_and_a_key(run):
    artifacts, stability = last_artifacts(run), run.manifest["stability"]
    headline = artifacts["stability-2025-06"]["description"]
    assert f"{stability['between_samples']:.2f} between samples" in headline
    assert f"{stability['between_horizons']:.2f} between horizons" in headline
    picture = artifacts["map-2025-06"]
    assert picture["type"] == "markdown" and "](data:image/png;base64," in picture["data"]
    for number, name in run.manifest["names"]["shown"].items():
        assert f"**{number}** {name}" in picture["data"]


def test_the_gates_artifact_names_the_fault_and_clears_when_it_is_mended(run, tmp_path):
    from banksom.flows.segmentation import segment_clients

    late = tmp_path / "late <b>.csv"
    late.write_text("client_id,timestamp,amount,type,balance\nA,2025-06-03,twelve,pos,1\n")
    source = run.settings.source.model_copy(update={"files": (*run.settings.source.files, late)})
    with pytest.raises(GateError):
        segment_clients(run.settings.model_copy(update={"source": source}), run.workspace, MONTH)
    failed = last_artifacts(run)["gates-2025-06"]
    assert failed["type"] == "markdown"
    assert "FAILED" in failed["data"] and r"late \<b\>.csv, line 2" in failed["data"]

    segment_clients(run.settings, run.workspace, MONTH)
    assert last_artifacts(run)["gates-2025-06"]["description"] == "2025-06: All gates passed"
