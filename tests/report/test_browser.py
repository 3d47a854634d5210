"""Any run gives a whole report, which a browser shows without fault."""

import pandas as pd
import pytest

from banksom.catalogue import STANDARD
from tests.modelling.mixed_bank import MixedBank
from tests.report.browser import faults_of
from tests.report.support import by_id, manifest_of, page_of, publish_features, text

SECTIONS = ("overview", "segments", "movement", "map", "evidence", "audit")


def test_the_report_opens_offline_with_every_figure_drawn(results, browser):
    page = browser.new_page()
    assert faults_of(page, results / "report.html") == []
    titles = " | ".join(page.eval_on_selector_all("img", "all => all.map(image => image.alt)"))
    for title in (
        *("Where clients went", "sizes by month", "U-matrix", "hits", "dendrogram", "components"),
        *("Silhouettes", "Gap statistic", "Elbow", "Votes", "Box plot", "Correlations"),
    ):
        assert title in titles
    assert (results / "report.html").stat().st_size < 5e6


def test_the_browser_check_finds_faults(browser, tmp_path):
    path = tmp_path / "bad.html"
    path.write_text('<img alt="lost" src="lost.png"><p style="width:900px">wide</p>')
    faults = " ".join(faults_of(browser.new_page(), path))
    for fault in ("asked for", "Failed to load", "'lost' is not drawn", "too wide at 400"):
        assert fault in faults


def only(features, *inputs):
    return features.filter([feature.name for feature in STANDARD.available(set(inputs))])


RUNS = {
    "ten segments and no balances": (
        lambda: only(MixedBank(500).features(12), "credits", "type"),
        {"model": {"k": 10}},
    ),
    "two segments, one fit, nothing but debits": (
        lambda: only(MixedBank(200).features(12)),
        {"model": {"k": 2, "recipe": "thesis"}, "sampling": {"fractions": [0.1]}},
    ),
    "a growing map, and a split segment": (
        lambda: MixedBank(300).features(12),
        {"model": {"k": 3, "map": "growing", "split": {"1": 2}}, "report": {"currency": "<R>"}},
    ),
    "eight clients": (lambda: MixedBank(8).features(12), {"model": {"k": 3}}),
}


@pytest.mark.parametrize("case", RUNS)
def test_an_unusual_run_gives_a_whole_report(prefect_server, case, tmp_path, browser):
    features, sections = RUNS[case]
    results = publish_features(tmp_path, features(), **sections)
    page = page_of(results)
    assert all(by_id(page, section) is not None for section in SECTIONS)
    assert len(page.findall(".//article")) == sections["model"]["k"] + len(
        sections["model"].get("split", ())
    )
    assert not {"nan", "None", "nan%", "inf"} & set(text(page).split())
    assert faults_of(browser.new_page(), results / "report.html") == []
    if case == "eight clients":
        assert text(page).count("is not described") == 3
        profiles = pd.read_csv(results / "profiles.csv")
        assert profiles.loc[:, "mean":"p_value"].isna().all(axis=None)


def test_colours_follow_the_segments_when_one_goes(prefect_server, tmp_path):
    features = MixedBank(500, separation=2).features(12)
    first = manifest_of(publish_features(tmp_path, features, "2025-11"))
    labels = pd.read_parquet(tmp_path / "results/2025-11/labels.parquet")
    remaining = features.drop(labels.loc[labels["segment"] == 2, "client_id"])
    results = publish_features(tmp_path, remaining, "2025-12", model={"k": 4})
    second = manifest_of(results)
    moved = {move["to"]: move["from"] for move in second["matching"]["renumbered"]}
    assert 5 in moved.values()
    expected = {str(n): first["colours"][str(moved.get(n, n))] for n in range(1, 5)}
    assert second["colours"] == expected
    changes = text(by_id(page_of(results), "changes"))
    assert f"“{first['names']['shown']['2']}” is gone." in changes
    assert all(f"Segment {old} is now number {new}." in changes for new, old in moved.items())
