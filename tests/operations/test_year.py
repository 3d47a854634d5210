"""One bank through a year: compare, adopt, drift under approval, roll back and backfill.

Its digital clients start to leave in July, and from October many others turn digital.
"""

import json
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from banksom.catalogue import feature_name
from banksom.flows.monthly import run_backfill
from banksom.flows.segmentation import segment_clients
from banksom.modelling.storage import load_model
from banksom.months import Month
from banksom.operations.adoption import adopt_model, list_models
from banksom.settings import load_settings
from banksom.simulation import Shift, simulate
from banksom.workspace import Workspace
from tests.conftest import QUICK_SETTINGS
from tests.operations.support import add_settings, forked, manifest, published, states
from tests.report.browser import chromium, faults_of
from tests.report.support import MARKUP, by_id, cells, page_of, text

MONTHS = [*map(Month.parse, ["2025-03", "2025-06", "2025-09", "2025-12", "2026-01", "2026-03"])]
MARCH, JUNE, SEPTEMBER, DECEMBER, JANUARY, LAST = MONTHS
SETTINGS = """refit = "on-approval"
[report]
outcomes = ["defaulted"]
protected = ["Age", "gender"]
[retention]
superseded_runs = 0
"""


def make_bank(folder):
    bank = simulate(folder, 400, 15, shift=Shift(SEPTEMBER + 1, share=0.6))
    personas = pd.read_csv(bank.personas).set_index("client_id")["persona"]
    digital, rng = personas.index[personas == "digital"], np.random.default_rng(0)
    for number, file in enumerate(bank.transactions[6:], start=1):
        rows = pd.read_parquet(file)
        rows[~rows["client_id"].isin(digital[: 12 * min(number, 3)])].to_parquet(file)
    clients = pd.read_parquet(bank.clients)
    clients["age"] = rng.integers(30, 70, len(clients))
    is_young = clients["client_id"].isin(digital)
    clients.loc[is_young, "age"] = rng.integers(18, 30, is_young.sum())
    clients["gender"] = rng.choice(["F", "M"], len(clients))
    clients["defaulted"] = rng.choice(["yes", "no"], len(clients), p=[0.1, 0.9])
    clients.to_parquet(bank.clients)
    accepted = 'accept_months = ["2025-07", "2025-08", "2025-09", "2025-10"]'
    bank.config.write_text(bank.config.read_text() + accepted + QUICK_SETTINGS + SETTINGS)
    return bank


def labels(workspace, month):
    return pd.read_parquet(workspace.published(month) / "labels.parquet").set_index("client_id")


def model_of(workspace, month):
    return manifest(workspace, month)["model"]["id"]


@pytest.fixture(scope="module")
def year(prefect_server, tmp_path_factory):
    """Each step must leave the months before it as they were published."""
    folder = tmp_path_factory.mktemp("year")
    bank, workspace = make_bank(folder / "bank"), Workspace(folder / "workspace")
    settings, record = load_settings(bank.config), {}

    def command(*arguments, **fault):
        where = "--config", bank.config, "--workspace", workspace.root
        code, output = forked(folder, *arguments, *where, **fault)
        assert code == (-signal.SIGKILL if fault else 0), output
        assert published(workspace) == record
        return output

    def publish(month):
        segment_clients(settings, workspace, month)
        record[month] = published(workspace)[month]
        assert published(workspace) == record

    def listed():
        return {each.id: each.state for each in list_models(workspace)}

    publish(MARCH)
    first = model_of(workspace, MARCH)
    # The second rename into runs/models leaves half a candidate.
    command("compare", "--k", "2,4", what=signal.SIGKILL, event="os.rename", path=".npz")
    assert listed() == {first: "standing"}
    compared = command("compare", "--k", "2,3,4")
    models = json.loads(command("models", "--json"))
    assert [(m["k"], m["fitted"], m["state"]) for m in models] == [
        (2, "2025-03", "candidate"),
        (3, "2025-03", "standing"),
        (4, "2025-03", "candidate"),
    ]
    second = models[2]["id"]
    command("adopt", second, what=signal.SIGKILL, event="os.rename", path="adoptions")
    assert listed()[second] == "candidate"
    command("adopt", second, "--by", "Model risk", "--note", MARKUP)
    assert listed()[second] == "adopted"

    for month in (JUNE, SEPTEMBER, DECEMBER):
        publish(month)
    third = manifest(workspace, DECEMBER)["candidate"]["id"]
    assert [listed()[id] for id in (first, second, third)] == ["earlier", "standing", "candidate"]
    for month, model in ((JANUARY, third), (LAST, first)):
        with workspace.locked():
            adopt_model(settings, workspace, model, "marketing")
        publish(month)
    ids = [first, second, second, second, third, first]
    return SimpleNamespace(bank=bank, workspace=workspace, ids=ids, compared=compared)


def test_each_month_has_the_model_that_was_in_force(year):
    assert [model_of(year.workspace, month) for month in MONTHS] == year.ids
    assert [labels(year.workspace, month)["segment"].max() for month in MONTHS] == [
        3,
        4,
        4,
        4,
        4,
        3,
    ]
    december = manifest(year.workspace, DECEMBER)
    assert december["drift"]["drifted"] and not december["model"]["refitted"]
    assert {states(year.workspace, year.bank.config)[month] for month in MONTHS} == {
        ("up to date",)
    }
    for part in ("names", "colours"):
        assert manifest(year.workspace, LAST)[part] == manifest(year.workspace, MARCH)[part]
    files = (year.workspace.published(month) / "model.json" for month in (MARCH, LAST))
    assert len({file.read_bytes() for file in files}) == 1


def test_the_comparison_counts_the_clients_who_would_move(year):
    features = pd.read_parquet(year.workspace.published(MARCH) / "features_l3m.parquet")
    model = load_model(year.workspace.published(JUNE) / "model.json")
    then = labels(year.workspace, MARCH)["segment"][features["client_id"]].to_numpy(int)
    table = pd.crosstab(then, model.predict(features.rename(columns=feature_name)))
    path = year.compared.splitlines()[-1].removeprefix("Page: ")

    section = by_id(page_of(*path.rsplit("/", 1)), "candidate-3")

    assert ((table > 0) & (table < 10)).any(axis=None)
    rounded = table.map(lambda clients: "<10" if clients < 10 else f"≈{round(clients, -1)}")
    assert cells(section.find(".//table")) == rounded.to_numpy().tolist()
    shared = np.diag(table)
    carries_on = (
        shared / (table.sum(axis=1).to_numpy() + table.sum().to_numpy()[:3] - shared) >= 1 / 3
    )
    assert (
        f" {len(then) - shared[carries_on].sum()} clients would move"
        in year.compared.split("K = 4")[1]
    )
    assert f"banksom adopt {year.ids[1]}" in text(section)


def test_the_pages_hold_in_a_browser(year):
    [compared] = year.workspace.models.glob("*.html")
    of_drift = year.workspace.published(DECEMBER) / "comparison.html"
    with chromium() as browser:
        for page in (compared, of_drift, year.workspace.published(LAST) / "report.html"):
            assert faults_of(browser.new_page(), page) == []


def test_the_model_card_has_the_adoptions_up_to_its_month(year):
    june, last = (page_of(year.workspace.published(month)) for month in (JUNE, LAST))
    assert text(by_id(june, "adoptions")).count("adopted") == 1
    assert MARKUP in text(by_id(june, "adoptions"))
    assert "Model risk (login " in text(by_id(june, "adoptions"))
    assert text(by_id(last, "adoptions")).count("adopted") == 3
    assert "is a proxy for Age" in text(by_id(june, "model-card"))


def test_the_planted_proxy_is_named_and_the_unrelated_column_is_not(year):
    ages = pd.read_parquet(year.bank.clients).set_index("client_id")["age"]
    youngest = ages.groupby(labels(year.workspace, MARCH)["segment"]).median().idxmin()
    age, gender = manifest(year.workspace, MARCH)["proxies"]
    assert youngest in age["segments"]
    assert gender["sentences"] == ["No segment is a proxy for gender, which shows no link to them."]


def test_the_outcomes_follow_the_clients_who_left(year):
    table = pd.read_csv(year.workspace.published(LAST) / "outcomes.csv").fillna({"segment": 0})
    assert set(table["months_ago"]) == {3, 6, 12}
    rows = pd.concat(map(pd.read_parquet, year.bank.transactions)).astype({"amount": float})
    credits = rows[(rows["amount"] > 0) & ~rows["type"].isin(["fee", "interest", "own_transfer"])]
    credits = credits.groupby([credits["timestamp"].dt.to_period("Q"), "client_id"])["amount"].sum()
    active = rows.loc[rows["timestamp"] >= "2026-03", "client_id"]
    defaulted = pd.read_parquet(year.bank.clients).set_index("client_id")["defaulted"] == "yes"
    now = labels(year.workspace, LAST)["segment"]
    for month, quarter in ((MARCH, "2025Q1"), (SEPTEMBER, "2025Q3"), (DECEMBER, "2025Q4")):
        cohort = labels(year.workspace, month).dropna(subset="segment")[["segment"]]
        cohort = cohort.assign(left=~cohort.index.isin(active), defaulted=defaulted)
        cohort = cohort.assign(not_segmented=now.reindex(cohort.index).isna())
        cohort = cohort.assign(then=credits[quarter], now=credits["2026Q1"]).fillna(0)
        means = pd.concat([cohort.assign(segment=0), cohort]).groupby("segment").mean()
        means["inflows"] = means["now"] / means["then"] - 1
        own = table[table["month"] == str(month)].pivot(index="segment", columns="outcome")
        for outcome in ("left", "not_segmented", "defaulted", "inflows"):
            assert own["value", outcome].tolist() == pytest.approx(means[outcome].tolist())
        lifts = means["left"][1:] / means["left"][0]
        assert own["lift", "left"][1:].tolist() == pytest.approx(lifts.tolist())

    of_march = table[(table["months_ago"] == 12) & (table["outcome"] == "left")]
    assert of_march.loc[of_march["value"].idxmax(), "differs"] == "higher"
    assert table.loc[table["outcome"] == "defaulted", "differs"].isna().all()
    before_the_churn = pd.read_csv(year.workspace.published(JUNE) / "outcomes.csv")
    assert before_the_churn.query("outcome == 'left'")["differs"].isna().tolist() == [True] * 4


@pytest.fixture
def copy(year, tmp_path):
    config = shutil.copytree(year.bank.folder, tmp_path / "bank") / "banksom.toml"
    root = shutil.copytree(year.workspace.root, tmp_path / "workspace", symlinks=True)
    return config, Workspace(root)


def test_another_k_and_back_again_gives_the_original_labels(year, copy):
    config, workspace = copy
    original = config.read_text()
    for k in (5, 3):
        config.write_text(original.replace("k = 3", f"k = {k}"))
        for month in (MARCH, JUNE):
            segment_clients(load_settings(config), workspace, month, force=True)
            assert k == 3 or labels(workspace, month)["segment"].max() == 5
    for month in (MARCH, JUNE):
        pd.testing.assert_frame_equal(labels(workspace, month), labels(year.workspace, month))
    assert {states(workspace, config)[month] for month in MONTHS} == {("up to date",)}
    assert len([*workspace.runs.glob("2025-03/*")]) == 1
    assert [m.state for m in list_models(workspace) if m.k == 5] == ["earlier"]


def test_a_backfill_after_a_correction_keeps_each_months_model(year, copy, tmp_path):
    config, workspace = copy
    config.write_text(config.read_text().replace("k = 3", "k = 6"))
    add_settings(config, '[report.names]\n1 = "Meant for another model"')
    before = published(workspace)
    run_backfill("2025-12", "2026-01", str(config), str(workspace.root))
    assert published(workspace) == before

    file = config.parent / "transactions/2025-12.parquet"
    rows, client = pd.read_parquet(file), labels(workspace, DECEMBER)["segment"].idxmax()
    rows[rows["client_id"] != client].to_parquet(file)
    backfill = "backfill", "--from", DECEMBER, "--to", JANUARY, "--config", config
    backfill += "--workspace", workspace.root
    kill = {"task": "candidate", "event": "open", "path": "comparison.html"}
    assert forked(tmp_path, *backfill, what=signal.SIGKILL, **kill)[0] == -signal.SIGKILL
    assert published(workspace) == before
    code, output = forked(tmp_path, *backfill)

    assert code == 0, output
    assert "2025-12 keeps the settings that were in force: model.k, report.names" in output
    assert [model_of(workspace, month) for month in MONTHS] == year.ids
    for month in (DECEMBER, JANUARY):
        now, then = (labels(each, month)["segment_name"] for each in (workspace, year.workspace))
        assert pd.isna(now.pop(client))
        assert now.equals(then.drop(client))
