"""The footer's promise, against a bank with a tiny segment, tiny moves and tiny groups."""

import re
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from banksom.cluster.grid import Grid
from banksom.months import Month
from banksom.operations.comparison import compare_candidates, published_features
from banksom.profiles.small_shares import small_share
from banksom.records import SegmentSummary
from banksom.report import movement
from banksom.report.hexmap import HexMap
from banksom.report.palette import colours_for
from banksom.report.privacy import Privacy
from banksom.settings import Settings
from banksom.simulation import simulate
from banksom.workspace import Workspace
from tests.report.attack import FIGURE, Attack
from tests.report.support import by_id, cells, manifest_of, page_of, text

LEAST, K = 10, 4
NUMBERS = range(1, K + 1)
TIERS = ("(not given)", "gold", "plain", "silver")


@dataclass
class Tiny:
    results: Path
    comparison: Path
    clients: pd.DataFrame
    """`before`, `now`, `tier` and `defaulted`. A segment of 0 is none."""
    drawn: list[list[str]]
    """The texts in the pictures of the movement."""


@pytest.fixture(scope="module")
def tiny(prefect_server, made_once):
    return made_once("tiny-groups", publish_tiny_groups)


def publish_tiny_groups(root):
    """Between March and June, all but three clients of the smallest segment leave."""
    from banksom.flows.segmentation import segment_clients

    simulate(root / "bank", 600, 6)
    files, table = root / "bank/transactions", root / "bank/clients.parquet"
    ids = pd.read_parquet(table)["client_id"]
    listed = pd.DataFrame({"client_id": ids, "tier": np.resize(["plain", "silver"], len(ids))})
    listed.loc[::29, "tier"] = "gold"
    listed["defaulted"] = (listed.index % 23 == 0).astype(int)
    listed.to_parquet(table)
    given = {
        "source": {"files": [files], "clients": table, "accept_months": ["2025-04"]},
        "eligibility": {"months": 3},
        "features": {"horizons": [3]},
        "sampling": {"fractions": [1]},
        "model": {
            "recipe": "mixture",
            "k": K,
            "k_range": [2, 2],
            "refit": "never",
            "outlier_limits": {"Num_Dt_Tran_L3M": {"max": 330}},
        },
        "report": {"outcomes": ["defaulted"], "protected": ["tier"]},
    }
    settings, workspace = Settings.model_validate(given), Workspace(root / "workspace")
    march = segment_clients(settings, workspace, Month.parse("2025-03"))
    before, labels = segments_in(march), pd.read_parquet(march / "labels.parquet")
    # Those who might move or enter would fill that segment again, so most of them go too.
    sure = before[labels.loc[labels["confidence"] > 0.8, "client_id"]]
    stay = {*sure.index[sure != K], *sure.index[sure == K][:3], *ids[~ids.isin(before.index)][:3]}
    for file in sorted(files.rglob("*.parquet"))[3:]:
        rows = pd.read_parquet(file)
        rows[rows["client_id"].isin(stay)].to_parquet(file)
    listed.loc[listed["client_id"] == sure.index[sure == 1][0], "tier"] = None
    listed.to_parquet(table)

    drawn, png, june = [], movement.png, Month.parse("2025-06")
    with pytest.MonkeyPatch.context() as patch:
        note = lambda axes: drawn.append([x.get_text() for x in axes.texts]) or png(axes)  # noqa: E731
        patch.setattr(movement, "png", note)
        results = segment_clients(settings, workspace, june).resolve()
    features = published_features(settings, workspace, june)
    comparison = compare_candidates(settings, workspace, june, [K], features)
    clients = listed.set_index("client_id").assign(before=before, now=segments_in(results))
    clients = clients.fillna({"before": 0, "now": 0, "tier": TIERS[0]})
    return Tiny(results, comparison, clients, drawn)


def segments_in(results):
    return pd.read_parquet(results / "labels.parquet").set_index("client_id")["segment"].dropna()


@pytest.fixture(scope="module")
def page(tiny):
    return page_of(tiny.results)


def learn_sizes(attack, rows, groups):
    """Rows of a share and a count. The largest segment's may be out by a whole step."""
    everyone = [key for group in groups for key in group]
    for (share, clients), group in zip(rows, groups, strict=True):
        attack.learn(share, group, everyone, slack=LEAST)
        attack.learn(clients, group, slack=LEAST)


def test_no_tiny_segment_move_or_category_follows_from_all_the_figures(tiny, page):
    keys = [key for key in product(range(K + 1), range(K + 1), TIERS) if key[:2] != (0, 0)]
    counted = tiny.clients.value_counts(["before", "now", "tier"])
    attack = Attack({key: counted.get(key, 0) for key in keys}, LEAST)

    def group(before=range(K + 1), now=range(K + 1), tiers=TIERS):
        return [key for key in keys if key[0] in before and key[1] in now and key[2] in tiers]

    everyone, sizes = group(now=NUMBERS), [group(now=[n]) for n in NUMBERS]
    attack.learn(text(by_id(page, "overview")).split()[0], everyone)
    learn_sizes(attack, [row[1:] for row in cells(by_id(page, "sizes"))], sizes)
    compared = page_of(tiny.comparison.parent, tiny.comparison.name)
    learn_sizes(attack, [row[:2] for row in cells(by_id(compared, "sizes"))[:K]], sizes)
    for number, own in zip(NUMBERS, sizes, strict=True):
        # Last month's report gives its sizes exactly.
        attack.learn(str((tiny.clients["before"] == number).sum()), group([number]))
        size = text(by_id(page, f"segment-{number}").find(".//p[@class='note size']"))
        for shown in re.findall(FIGURE, size.partition(" of ")[0]):
            attack.learn(shown, own, everyone if "%" in shown else None, slack=LEAST)

    order, moves = [*NUMBERS, 0], []
    for before, row in zip(order, cells(by_id(page, "moves")), strict=True):
        for now, shown in zip(order, row, strict=True):
            attack.learn(shown, group([before], [now]))
            moves.append(group([before], [now]))
    both, entered, left = group(NUMBERS, NUMBERS), group([0]), group(now=[0])
    stayed = [key for key in both if key[0] == key[1]]
    moved = [key for key in both if key not in stayed]
    sentence = f"{FIGURE} of clients kept.*?{FIGURE} moved.*?{FIGURE} entered and {FIGURE} left"
    kept, *totals = re.search(sentence, text(by_id(page, "changes"))).groups()
    attack.learn(kept, stayed, both)
    for shown, own in zip(totals, [moved, entered, left], strict=True):
        attack.learn(shown, own)

    flows, shares = tiny.drawn
    labels = [x.split()[-1] for x in flows[1 : 2 * K : 2] + flows[2 * K : 2 * K + 1]]
    labels += [x.split()[-1] for x in flows[2 * K + 3 : 4 * K + 2 : 2] + flows[-2:-1]]
    nodes = [*(group([n]) for n in NUMBERS), entered, *sizes, left]
    for shown, own in zip(labels, nodes, strict=True):
        attack.learn(shown, own, slack=LEAST)
    for number, shown in [x.split(": ") for x in shares if ": " in x][K:]:
        attack.learn(shown, sizes[int(number) - 1], everyone, slack=LEAST)

    [panel] = [p for p in page.findall(".//div[h4='tier']") if "column" in p.get("class")]
    categories = []
    for row in panel.findall(".//tbody/tr"):
        for now, cell in zip([*([n] for n in NUMBERS), NUMBERS], row.findall("td"), strict=True):
            categories.append(group(now=now, tiers=[text(row.find("th"))]))
            attack.learn(text(cell), categories[-1], group(now=now))

    for kind, fewest in ((sizes, 1), (moves, 3), (categories, 4)):
        assert len(attack.small(kind)) >= fewest
        assert not any(map(attack.is_known, attack.small(kind)))
    # The attack does work: with the exact size of the largest segment, the tiny one follows.
    attack.learn(str((tiny.clients["now"] == 1).sum()), sizes[0])
    assert attack.is_known(sizes[-1])


def test_no_tiny_outcome_follows_from_shares_intervals_or_lifts(tiny, page):
    cohort = tiny.clients[tiny.clients["before"] > 0]
    table = by_id(page, "outcomes-3")
    titles = [text(title) for title in table.findall(".//thead/tr/th")][1:]
    marks = {"defaulted": cohort["defaulted"] == 1, "No longer segmented": cohort["now"] == 0}
    for title, is_marked in marks.items():
        counted = pd.DataFrame({"n": cohort["before"], "x": is_marked}).value_counts()
        keys = list(product(NUMBERS, (True, False)))
        attack = Attack({key: counted.get(key, 0) for key in keys}, LEAST)
        rows = table.findall(".//tbody/tr")
        for numbers, row in zip([*([n] for n in NUMBERS), NUMBERS], rows, strict=True):
            own, cell = [*product(numbers, (True, False))], row.findall("td")[titles.index(title)]
            shown, (interval, *lift) = text(cell.find("strong")), map(text, cell.findall("small"))
            attack.learn(text(row.find("td")), own)
            attack.learn(shown, own[::2], own)
            if shown[0] in "<>":
                assert not interval
                assert not lift
            else:
                # The interval is that of the rounded share, and so adds nothing to it.
                clients, share = int(text(row.find("td"))), float(shown.strip("≈%")) / 100
                middle = (round(share * clients) + 1.92) / (clients + 3.84)
                ends = [float(end) for end in re.findall(r"[\d.]+", interval)]
                assert np.mean(ends) == pytest.approx(100 * middle, abs=0.06)
                assert all(re.fullmatch(r"lift ≈\d+\.\d", each) for each in lift)
        small = attack.small([[key] for key in keys])
        assert small
        assert not any(map(attack.is_known, small))


def test_no_sentence_tooltip_bar_or_shade_gives_a_few_clients(tiny, page):
    assert 0 < manifest_of(tiny.results)["model"]["outliers"] < LEAST
    for each in (page, page_of(tiny.comparison.parent, tiny.comparison.name)):
        assert f"fewer than {LEAST} clients" in text(each.find(".//footer"))
        tips = [node.get(key, "") for node in each.iter() for key in ("title", "alt")]
        words = r"(?<![\d,.<])[1-9] (clients?\b|this month|moved|entered|left|are not|with a value)"
        assert not re.search(words, " | ".join([*each.itertext(), *tips]))
        for cell in each.findall(".//table[@class='matrix moves']//td"):
            assert not re.fullmatch("[1-9]", text(cell))
        for cell in each.findall(".//td[@style]"):
            if text(cell)[0] in "<>\N{EN DASH}":
                assert float(cell.get("style").removeprefix("--shade:")) in (0, 1)
    row = by_id(page, "sizes").findall("tbody/tr")[-1]
    assert row.find(".//span[@class='bar']/span").get("style").startswith("width:0.0%")
    assert cells(by_id(page, "firmness"))[-1] == ["\N{EN DASH}"] * 2


def test_no_few_clients_follow_from_the_funnel(tiny, page):
    steps = manifest_of(tiny.results)["funnel"]
    truth = {(len(steps), "segmented"): steps[-1]["clients"]}
    for n, (before, step) in enumerate(pairwise(steps), start=1):
        others = before["clients"] - step["clients"] - step["joiners"] - step["leavers"]
        truth |= {(n, "new"): step["joiners"], (n, "quiet"): step["leavers"], (n, "other"): others}
    attack = Attack(truth, LEAST)
    for n, row in enumerate(by_id(page, "funnel").findall("tbody/tr")):
        attack.learn(text(row.findall("td")[-1]), [key for key in truth if key[0] > n])
        told = re.findall(FIGURE, text(row.find("th")).partition("Among")[2])
        for shown, kind in zip(told, ("new", "quiet"), strict=False):
            attack.learn(shown, [(n, kind)])
    left_out = text(by_id(page, "overview")).split()[3]
    attack.learn(left_out, [key for key in truth if key[1] != "segmented"])
    whole_steps = [[key for key in truth if key[0] == n] for n in range(1, len(steps))]
    small = attack.small([*whole_steps, *([key] for key in truth)])
    assert small
    assert not any(map(attack.is_known, small))


def summaries(*sizes):
    return [
        SegmentSummary(n, size, 0, None, None, False, None, None) for n, size in enumerate(sizes)
    ]


@pytest.mark.parametrize("total", [60, 147, 1003, 25_014])
def test_the_sizes_look_the_same_whatever_the_tiny_one_is(total):
    shown = [Privacy(LEAST).sizes(summaries(total - 20 - n, 20, n)) for n in range(1, LEAST)]
    assert all(each == shown[0] for each in shown)


@pytest.mark.parametrize("clients", [12, 25, 99, 640, 12_000])
def test_a_share_looks_the_same_whatever_its_few_clients_are(clients):
    for few in (range(1, LEAST), range(clients - LEAST + 1, clients)):
        assert len({Privacy(LEAST).share(n / clients, clients, decimals=1) for n in few}) == 1
        assert len({small_share(n, clients, LEAST) for n in few} - {None}) == 1


def test_a_few_clients_in_a_corner_of_the_map_change_no_pixel():
    hexmap = HexMap(Grid(8, 8), 1 + np.arange(64) // 32, colours_for([1, 2]))
    hits = np.where(np.arange(64) < 32, 12, 0)
    drawn = [hexmap.hits(hits + n * (np.arange(64) == 63), LEAST) for n in (0, 1, 9, 10)]
    assert drawn[0] == drawn[1] == drawn[2] != drawn[3]
