"""The page says what the result files say, and nothing of any one client."""

import csv
import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest

from banksom.report.palette import PALETTE
from banksom.report.published_map import map_png
from tests.report.support import FORMULA, MARKUP, by_id, cells, manifest_of, page_of, text


@pytest.fixture(scope="module")
def page(results):
    return page_of(results)


@pytest.fixture(scope="module")
def labels(results):
    return pd.read_parquet(results / "labels.parquet")


@pytest.fixture(scope="module")
def profiles(results):
    return pd.read_csv(results / "profiles.csv")


def number(shown):
    return float(re.sub(r"[^\d.-]", "", shown.replace("\N{MINUS SIGN}", "-")))


def test_the_first_screen_has_the_counts_of_labels_parquet(results, page, labels):
    overview = text(by_id(page, "overview"))
    sizes = labels["segment"].value_counts().sort_index()
    assert "April 2025" in text(page.find(".//h1"))
    assert f"{sizes.sum()} clients segmented {labels['segment'].isna().sum()} left out" in overview
    assert [row[1:] for row in cells(by_id(page, "sizes"))] == [
        [f"{size / sizes.sum():.1%}", str(size)] for size in sizes
    ]
    both = labels.dropna(subset=["segment", "previous_segment"])
    kept = re.search(r"March 2025, about (\d+)% of clients kept", overview)[1]
    assert int(kept) == pytest.approx(
        100 * (both["segment"] == both["previous_segment"]).mean(), abs=1
    )

    pairs = pd.read_csv(results / "stability.csv")
    is_same_horizon = pairs["a"].str[:2] == pairs["b"].str[:2]
    horizons = pairs["adjusted_rand"][~is_same_horizon].mean()
    stored = json.loads((results / "manifest.json").read_text())
    halves = stored["stability"]["between_halves"]
    assert f"{halves:.2f} on separate halves of the clients and {horizons:.2f} on other" in overview
    assert stored["support"]["sentence"] in overview


def test_the_moves_are_those_of_migration_csv(results, page):
    moves = pd.read_csv(results / "migration.csv").fillna(6)
    table = moves.pivot_table("clients", "previous_segment", "segment", "sum", fill_value=0)
    expected = table.map(lambda n: "<10" if n < 10 else f"≈{round(n, -1)}").to_numpy().tolist()
    expected[-1][-1] = ""
    assert cells(by_id(page, "moves")) == expected
    assert table.shape == (6, 6)


def test_the_heat_map_is_stability_csv(results, page):
    fits = list(manifest_of(results)["fits"])
    shown = pd.DataFrame(cells(by_id(page, "stability")), fits, fits)
    pairs = pd.read_csv(results / "stability.csv")
    assert len(pairs) == 36
    for pair in pairs.itertuples():
        assert shown.loc[pair.a, pair.b] == shown.loc[pair.b, pair.a] == f"{pair.adjusted_rand:.2f}"
    measured = [row[-1] for row in cells(by_id(page, "chance"))[::2]]
    indices = ["adjusted_rand", "jaccard", "fowlkes_mallows", "rand"]
    assert measured == [f"{pairs[index].mean():.2f}" for index in indices]


def test_importance_is_ranked_by_the_effect_sizes_of_profiles_csv(page, profiles):
    tables = page.findall(".//table[@class='importance']")
    assert len(tables) == 5
    for table in tables:
        own = profiles[profiles["segment"] == int(table.get("data-segment"))]
        own = own[own["source"] == "transactions"].set_index("feature")
        listed = own.loc[[row.get("data-feature") for row in table.findall("tbody/tr")]]
        effects = [number(effect) for effect, _ in cells(table)]
        assert effects == pytest.approx(listed["effect_size"].tolist(), abs=0.0051)
        assert listed["effect_size"].abs().is_monotonic_decreasing
        assert listed["effect_size"].abs().iloc[0] == own["effect_size"].abs().max()
        for (_, shown), statistic in zip(cells(table), listed["statistic"], strict=True):
            assert np.isnan(statistic) or abs(number(shown) - statistic) <= 0.5


def test_client_columns_are_those_of_the_client_table(results, page, labels):
    clients = pd.read_parquet(results.parents[2] / "bank/clients.parquet").merge(
        labels.dropna(subset="segment")
    )
    panels = {text(p.find("h4")): p for p in page.findall(".//div[@class='panel column']")}
    assert set(panels) == {"age", "product", MARKUP}
    ages = [float(row[1]) for row in cells(panels["age"])[:5]]
    assert ages == clients.groupby("segment")["age"].median().tolist()
    basic = (clients["product"] == "basic").groupby(clients["segment"]).mean()
    # Some products are rare in a segment, so the shares go in steps of at least ten clients.
    sizes = clients["segment"].value_counts().sort_index()
    for shown, share, size in zip(cells(panels["product"])[0], basic, sizes, strict=False):
        step = next(step for step in (5, 10, 20) if step * size >= 1000)
        assert shown == (
            f">{100 - step}%" if share > 1 - step / 100 else f"≈{step * round(100 * share / step)}%"
        )
    assert "single clients: email, account" in text(page)


def test_the_audit_is_the_manifest(results, page):
    manifest = manifest_of(results)
    funnel = [row[-1] for row in cells(by_id(page, "funnel"))]
    for shown, step in zip(funnel, manifest["funnel"], strict=True):
        assert abs(number(shown) - step["clients"]) <= 5 * shown.startswith("≈")
    read, *excluded, used, _ = (number(row[0]) for row in cells(by_id(page, "rows")))
    assert read == manifest["rows"]["read"] == used + sum(excluded)
    assert all(file["sha256"] in text(by_id(page, "inputs")) for file in manifest["inputs"])
    sha256 = hashlib.sha256((results.parents[2] / "bank/clients.parquet").read_bytes()).hexdigest()
    assert f"clients.parquet (source.clients) {sha256}" in text(by_id(page, "inputs"))
    checks = sum(
        {name.split()[0]: len(g["expectations"]) for name, g in manifest["gates"].items()}.values()
    )
    assert f"{checks} of {checks} checks passed" in text(by_id(page, "gates"))
    assert "eligibility.months 3" in text(by_id(page, "settings"))
    assert f"duckdb {manifest['versions']['duckdb']}" in text(by_id(page, "versions"))
    assert len(cells(by_id(page, "glossary"))) == 125
    drift = [number(row[0]) for row in cells(by_id(page, "drift"))]
    assert drift == pytest.approx([m["value"] for m in manifest["drift"]["measures"]], abs=0.005)
    firmness = [[number(cell) for cell in row] for row in cells(by_id(page, "firmness"))]
    noted = [[s["jaccard"], s["confidence"]] for s in manifest["segments"]]
    np.testing.assert_allclose(firmness, noted, atol=0.005)


def test_the_settings_give_the_samples_and_limits_that_were_used(results, page):
    manifest = manifest_of(results)
    rows = by_id(page, "settings").findall(".//tbody/tr")
    used = {text(row.find("th")): text(row.findall("td")[-1]) for row in rows}
    assert manifest["samples"]["SAMP1"] == manifest["funnel"][-1]["clients"]
    assert used["sampling.fractions"].startswith("1, 0.6 and 0.3 (raised")
    assert used["model.recipe"] == manifest["recipe_choice"]["chosen"]
    assert used["model.seed"] == ""
    bounds = [row[1] for row in cells(by_id(page, "drift"))]
    for measure, bound in zip(manifest["drift"]["measures"][1:], bounds[1:], strict=True):
        is_floor, limit = measure["measure"] == "agreement", f"{measure['limit']:.3f}"
        assert bound == f"at {'least' if is_floor else 'most'} {limit}"
        assert limit in used[f"model.drift.{measure['measure']}"]


def test_no_client_id_or_amount_appears(results, page, labels):
    written = text(page) + (results / "profiles.csv").read_text(encoding="utf-8")
    assert not any(client in written for client in labels["client_id"])
    assert "5,550" not in text(by_id(page, "clients"))
    words = set(re.findall(r"\d[\d,.]*\d", text(by_id(page, "segments"))))
    amounts = pd.read_parquet(results / "features_l3m.parquet").filter(regex="^(Val|Avg_Dep)")
    exact = [x for x in amounts.to_numpy().ravel() if x > 1000 and round(x) % 10]
    assert not words & {f"{x:{form}}" for x in exact for form in (",.0f", ",.2f", ".2f")}


def test_users_text_stays_text(results, page):
    assert MARKUP in text(by_id(page, "segment-1"))
    assert all(image.get("src").startswith("data:image/png") for image in page.iter("img"))
    assert "keys of report.names : 9" in text(page)
    with (results / "profiles.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert f"'{FORMULA}" in {row["segment_name"] for row in rows} & {r["category"] for r in rows}
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


def test_a_segment_has_one_colour(page):
    chips = {(text(c), c.get("style")[11:18]) for c in page.findall(".//span[@class='chip']")}
    assert chips == {(str(n), PALETTE[n - 1]) for n in range(1, 6)}


def test_the_map_of_a_published_month_is_a_png(results):
    assert map_png(results / "model.json", dict(enumerate(PALETTE, start=1))).startswith(b"\x89PNG")
