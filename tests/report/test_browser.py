"""Any run gives a whole report, which a browser shows without fault."""

import re

import pandas as pd
import pytest

from banksom.catalogue import STANDARD
from tests.modelling.mixed_bank import MixedBank
from tests.report.browser import faults_of, lost_in_print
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


def test_every_text_and_picture_is_printed_even_from_closed_folds(results, browser):
    assert lost_in_print(browser, results / "report.html", close_folds=True) == []
    # So a browser that cannot print a closed fold has none, unless the reader closes one.
    assert all("open" in fold.attrib for fold in page_of(results).iter("details"))


def test_the_browser_checks_find_faults(browser, tmp_path):
    path = tmp_path / "bad.html"
    path.write_text(
        '<html><body><img alt="lost" src="lost.png"><p style="width:900px">wide</p>'
        '<p style="color:#fff;background:#009e73">green</p>'
        "<details><summary>Gates</summary>folded</details>"
        '<div style="overflow:auto"><p style="margin-left:9000px">scrolled</p></div></body></html>'
    )
    faults = " ".join(faults_of(browser.new_page(), path))
    for fault in ("asked for", "Failed to load", "'lost' is not drawn", "too wide at 400"):
        assert fault in faults
    assert "'green' is too faint" in faults
    assert lost_in_print(browser, path)[:2] == ["folded", "scrolled"]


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
def test_an_unusual_run_gives_a_whole_report(case, tmp_path, browser):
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


def test_the_first_screen_names_the_rows_that_lack_and_warns_of_drift(tmp_path):
    bank = MixedBank(500, separation=2)
    bank.counts[..., [1, 8]] = bank.values[..., [1, 8]] = 0
    features = bank.features(12)
    publish_features(tmp_path, features, "2025-11", has_report=False)
    features[["Val_POS", "Val_CW", "Val_Air"]] *= 4
    page = page_of(publish_features(tmp_path, features, "2025-12"))
    for section in ("lacking", "model-card"):
        assert "no rows for the banking app or branch transactions." in text(by_id(page, section))
    warning = text(by_id(page, "drift-warning"))
    assert warning.startswith("Behaviour has drifted since November 2025")
    named = re.findall("“Spent through ([a-z ]*[a-z])", warning)
    assert len({*named} & {"card payments in shops", "cash withdrawals", "airtime purchases"}) == 2
    assert "matters only to a campaign" in warning and "one comes next month" in warning
    assert "stability index" not in text(by_id(page, "overview"))


def test_colours_follow_the_segments_when_one_goes(tmp_path):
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
    section = by_id(page_of(results), "movement")
    then, now = ([f"{n} {x}" for n, x in m["names"]["shown"].items()] for m in (first, second))
    assert [text(each) for each in section.findall("p[@class='legend']")] == [
        " ".join(["December 2025", *now]),
        " ".join(["November 2025", *then]),
    ]
    assert [text(name) for name in section.findall(".//tbody/tr/th")] == [*then, "Entered"]
    assert "Drift was not measured" in text(section)
