"""Every name and every sentence of the cards, for many banks, against profiles.csv."""

import re
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from banksom.io.spreadsheet import write_csv
from banksom.profiles.features import profile_features
from banksom.profiles.groups import Groups, SegmentedFeatures
from banksom.profiles.names import name_segments
from banksom.report.cards import cards
from banksom.report.facts import Facts
from banksom.report.page import write_page
from banksom.settings import Settings
from tests.features.harness import run_settings
from tests.modelling import family
from tests.modelling.random_bank import FIRST_MONTH
from tests.report.reader import Reader
from tests.report.support import manifest_of, page_of

MONTH = FIRST_MONTH + 11
ON_NO_CARD = r"Ave_|Val_(?![CD]t_)|Num_Cat_|Ratio_In|.*_Months$"
"""Left out to save time. A whole run has them."""
OWN = {
    "channels": {"wallet": "mobile wallets"},
    "monthly": {"net": "sum(amount)", "early": "count(*) filter (hour(timestamp) < 6)"},
    "own": {
        "Net_Flow": {"sql": "avg(net)", "description": "Money left over"},
        "Early_Bird": {"sql": "avg(early) > 8", "unit": "flag"},
    },
}


def sparse_debits(rows, rng):
    """Most clients pay a few times a year, and the rest every week."""
    keeps = pd.Series(rng.choice([0.01, 0.03, 0.3], 1000))[rows["client_id"].str[1:].astype(int)]
    kept = rows[(rows["amount"] < 0) & (rng.random(len(rows)) < keeps.to_numpy())]
    return kept[["client_id", "timestamp", "amount"]]


BANKS = {
    "categories": (family.stages_of_life, lambda rows, _: rows, {}),
    "no balances": (family.three_to_ten, lambda r, _: r.drop(columns=["balance", "category"]), {}),
    "own": (family.overlapping, lambda rows, _: rows.replace({"type": {"pos": "wallet"}}), OWN),
    "debits only": (family.without_personas, sparse_debits, {}),
}


@pytest.fixture(scope="module", params=BANKS)
def bank(request, tmp_path_factory):
    """A third of its clients join during the year."""
    (kind, change, features), folder = BANKS[request.param], tmp_path_factory.mktemp("bank")
    rng = np.random.default_rng(len(request.param))
    kind(rng, 500, young=0.35).write(folder / "months", categories=True)
    rows = change(pd.read_parquet(folder / "months").astype({"type": str}), rng)
    rows.to_parquet(folder / "rows.parquet")
    settings = Settings.model_validate(
        {
            "source": {"files": [folder / "rows.parquet"]},
            "eligibility": {"min_inflow": 0, "min_debits": 1, "min_months": 1},
            "features": {"horizons": [1, 12], **features},
        }
    )
    tables = run_settings(folder, settings, MONTH.index).features
    return SimpleNamespace(kind=request.param, settings=settings, tables=tables, rows=rows)


def cut(bank, horizon, k):
    ranks = pd.read_parquet(bank.tables.files[horizon]).drop(columns="client_id").rank(pct=True)
    return 1 + KMeans(k, n_init=1, random_state=k).fit_predict(ranks)


def publish(bank, horizon, segments, folder, inherited):
    """The stages from the profiles to the cards, without a flow around them."""
    tables, groups = bank.tables, Groups(segments)
    catalogue = tables.catalogue
    present = [name for name in tables.present(horizon) if not re.match(ON_NO_CARD, name)]
    features = SegmentedFeatures(tables.files[horizon], horizon, present, groups, catalogue)
    rows = profile_features(bank.settings, features)
    names = name_segments(bank.settings, rows, catalogue, list(groups.sizes), inherited)
    write_csv(rows.assign(segment_name=rows["segment"].map(names.shown)), folder / "profiles.csv")

    manifest = SimpleNamespace(month=str(MONTH), names=names, renamed=[])
    unused = dict.fromkeys(["history", "sample", "outcomes"])
    model = SimpleNamespace(horizon=horizon)
    facts = Facts(
        bank.settings,
        manifest,
        catalogue=catalogue,
        model=model,
        profiles=rows,
        folder=folder,
        **unused,
    )
    plain = dict.fromkeys(["colour", "jaccard", "is_new", "part_of", "merged"]) | {
        "colour": "#000000"
    }
    vars(facts)["segments"] = [
        SimpleNamespace(
            segment=n,
            number=n,
            name=names.shown[n],
            clients=size,
            share=size / len(segments),
            **plain,
        )
        for n, size in groups.sizes.items()
    ]
    values = {"cards": cards(facts), "manifest": manifest, "month": "", "min_clients": 10}
    write_page(folder / "cards.html", "cards.html", **values)
    (folder / "report.html").write_text(
        f"<html><body>{(folder / 'cards.html').read_text()}</body></html>"
    )
    return names.measured, Reader(page_of(folder), folder / "profiles.csv", str(MONTH))


def test_new_names_and_cards_are_true_and_distinct(bank, tmp_path):
    seen = Counter()
    for horizon, k in [(12, 2), (12, 3), (12, 5), (12, 7), (12, 9), (12, 20), (1, 4), (1, 8)]:
        names, reader = publish(bank, horizon, cut(bank, horizon, k), tmp_path, {})
        meanings = reader.check()
        assert k > 9 or len(meanings) == len(reader.rows), names
        # Whoever looks for a channel or a category by name finds those who spend most on it.
        for name, sign in {m for each in meanings.values() for m in each if isinstance(m, tuple)}:
            if sign > 0 and re.fullmatch("(?!Weekend|Overdrawn).*_Perc", name):
                leader = max(reader.rows, key=lambda n: reader.rows[n][name]["effect_size"])
                assert (name, sign) in meanings[leader], names
        seen += reader.seen
    expected = {
        "categories": {"category", "monthly_median", "bound"},
        "no balances": {"first", "mean", "bound"},
        "own": {"wallet_Perc", "Early_Bird"},
        "debits only": {"rank", "monthly_mean", "total"},
    }
    assert expected[bank.kind] <= seen.keys()


def test_inherited_names_stay_while_true_and_only_then(bank, tmp_path):
    segments = cut(bank, 12, 6)
    names, _ = publish(bank, 12, segments, tmp_path, {})
    assert publish(bank, 12, segments, tmp_path, names)[0] == names
    for k in (4, 6, 8):
        wrong = {n: names[n % 6 + 1] for n in range(1, min(k, 6) + 1)}
        publish(bank, 12, cut(bank, 12, k), tmp_path, wrong)[1].check()


def test_monthly_figures_are_over_each_clients_own_months(bank, tmp_path):
    segments = cut(bank, 12, 3)
    _, reader = publish(bank, 12, segments, tmp_path, {})
    rows, ids = bank.rows, bank.tables.client_ids().to_pylist()
    months = 13 - rows.groupby("client_id")["timestamp"].min().dt.month
    debits = rows[rows["amount"] < 0].groupby("client_id")["amount"]
    assert (months < 12).mean() > 0.2
    for name, total in {"Val_Dt_Tran": -debits.sum(), "Num_Dt_Tran": debits.size()}.items():
        monthly = (total / months)[ids]
        for n, own in monthly.groupby(segments):
            row = reader.rows[n][name]
            found = [row[f"{of}monthly_{x}"] for of in ("", "bank_") for x in ("mean", "median")]
            assert found == pytest.approx(
                [own.mean(), own.median(), monthly.mean(), monthly.median()]
            )


def test_the_cards_of_a_whole_run(results):
    own_names = manifest_of(results)["settings"]["report"]["names"].values()
    reader = Reader(page_of(results), results / "profiles.csv", "2025-04", own_names)
    assert len(reader.check()) == 2
