"""Categories, own channels, own features and client columns against plain pandas."""

import numpy as np
import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.features.own import check_own_features
from banksom.ledger import ingest
from banksom.ledger.soundness import check_categories
from banksom.months import Month
from banksom.settings import Settings
from banksom.workspace import Workspace
from tests.features.harness import read_features, run_settings

JUNE = Month.parse("2025-06")
ANYBODY = {"months": 4, "min_inflow": 0, "min_debits": 0}
# Each spelling, and the name that its features should have.
SPELLINGS = {
    "Eating out": "eating_out",
    " EATING  OUT ": "eating_out",
    "eating-out": "eating_out",
    "5812": "eating_out",
    "5411": "groceries",
    "3001": "travel",
    "0742": "pets",
    "17": "17",
    "Café & Bar": "café_bar",
    "Pharmacy": "pharmacy",
    "": None,
}
OWN = {
    "channels": {"wallet": "mobile wallets", "do": "direct debits"},
    "monthly": {
        "weekend": "sum(-amount) filter (amount < 0 and isodow(timestamp) > 5)",
        "spent": "sum(-amount) filter (amount < 0)",
        "net": "sum(amount) filter (amount > 0) + sum(amount) filter (amount < 0)",
        "meals": "count(*) filter (category = 'Eating Out' and type = 'wallet')",
        "opener": "first(amount)",
    },
    "own": {
        "Weekend_Share": {"sql": "sum(weekend) / sum(spent)", "unit": "share"},
        "Worst_Month": {"sql": "min(net)", "unit": "money"},
        "Eats_Out": {"sql": "sum(meals) > 0", "unit": "flag"},
        "Last_Opener": {"sql": "arg_max(opener, month)"},
    },
}


def random_rows(seed, categories=tuple(SPELLINGS), count=1500):
    rng = np.random.default_rng(seed)
    seconds = rng.choice(181 * 86400, count, replace=False)
    return pd.DataFrame(
        {
            "client_id": [f"c{number:02}" for number in rng.zipf(1.3, count) % 60],
            "timestamp": pd.Timestamp("2025-01-01") + pd.to_timedelta(seconds, unit="s"),
            "amount": (rng.lognormal(4, 1, count) * rng.choice([-1, -1, -1, 1], count)).round(2),
            "type": rng.choice(["pos", "Wallet", "do", "other", "fee"], count),
            "category": rng.choice(categories, count),
        }
    )


def compute(folder, rows, source=None, standing=(), **features):
    folder.mkdir(exist_ok=True)
    rows.to_csv(folder / "rows.csv", index=False)
    source = {"files": [folder / "rows.csv"], **(source or {})}
    features = {"horizons": [1, 4], "channels": OWN["channels"], **features}
    settings = {"source": source, "eligibility": ANYBODY, "features": features}
    return run_settings(folder, Settings.model_validate(settings), JUNE.index, standing)


def expected_features(rows, horizon):
    rows = rows[rows["timestamp"].dt.month > 6 - horizon].sort_values("timestamp")
    rows = rows.assign(month=rows["timestamp"].dt.month, spent=(-rows["amount"]).clip(0))
    debits = rows.query("amount < 0 and type != 'fee'")
    by_client, total = debits.groupby("client_id"), debits.groupby("client_id")["spent"].sum()
    found = {}
    for key, part in debits.groupby(debits["category"].map(SPELLINGS)):
        spent = part.groupby("client_id")["spent"]
        found |= {f"Val_Cat_{key}": spent.sum(), f"Num_Cat_{key}": spent.size()}
        found[f"Cat_{key}_Perc"] = spent.sum() / total
    wallet = debits.query("type == 'Wallet'").groupby("client_id")
    months = rows.groupby(["client_id", "month"])["amount"]
    weekend = rows["spent"].where(rows["timestamp"].dt.day_of_week > 4, 0)
    is_meal = rows["category"].str.lower().str.split().str.join(" ").isin(["eating out", "5812"])
    return found | {
        "Val_wallet": wallet["spent"].sum(),
        "Num_wallet": wallet.size(),
        "Ave_wallet": wallet["spent"].sum() / wallet["month"].nunique(),
        "Num_wallet_Months": wallet["month"].nunique() / horizon,
        "Time_Since_wallet": ((6 - wallet["month"].max()) / horizon).reindex(
            [f"c{number:02}" for number in range(60)], fill_value=1
        ),
        "wallet_Perc": wallet["spent"].sum() / total,
        "wallet_NumPerc": wallet.size() / by_client.size(),
        "Val_Other": debits.query("type == 'other'").groupby("client_id")["spent"].sum(),
        "Weekend_Share": weekend.groupby(rows["client_id"]).sum()
        / rows.groupby("client_id")["spent"].sum(),
        "Worst_Month": months.sum().groupby("client_id").min(),
        "Eats_Out": (is_meal & (rows["type"] == "Wallet")).groupby(rows["client_id"]).any() * 1,
        "Last_Opener": months.first().groupby("client_id").last(),
    }


@pytest.mark.parametrize(("seed", "rows_a_bucket"), [(0, 10**6), (1, 30)])
def test_they_match_plain_pandas(tmp_path, monkeypatch, seed, rows_a_bucket):
    monkeypatch.setattr("banksom.ledger.buckets.BUCKET_ROWS_PER_GB", rows_a_bucket)
    rows = random_rows(seed)
    run = compute(tmp_path, rows, **OWN)
    for horizon in (1, 4):
        found = read_features(run, horizon)
        expected = pd.DataFrame(expected_features(rows, horizon)).reindex(found.index).fillna(0)
        assert set(found.filter(like="Cat_")) == set(expected.filter(like="Cat_"))
        assert len(found) > 50 and (expected["Worst_Month"] < 0).any()
        pd.testing.assert_frame_equal(
            found[expected.columns], expected.astype(float), rtol=1e-9, check_index_type=False
        )


def test_a_rule_outranks_the_column_and_leaves_the_types_alone(tmp_path):
    rows = random_rows(2)
    rule = {"category": "Bills", "when": {"type": ["do"]}}
    found = read_features(compute(tmp_path, rows, {"rules": [rule]}), 4)
    assert found["Val_DO"].sum() > 0
    assert found["Val_Cat_bills"].tolist() == pytest.approx(found["Val_DO"].tolist())


def test_the_rarest_are_pooled_and_a_models_categories_stay(tmp_path):
    common, rare = [f"common {n}" for n in range(40)], [f"rare {n}" for n in range(8)]
    rows = random_rows(3, common * 12 + rare, 6000)
    first = read_features(compute(tmp_path / "first", rows), 4)
    names = {name.removeprefix("Val_Cat_") for name in first.filter(like="Val_Cat_")}
    assert names == {"other", *(name.replace(" ", "_") for name in common)}
    assert first.filter(regex="^Cat_").sum(axis=1).round(9).isin([0, 1]).all()

    renamed = rows.replace({"category": {"common 7": "brand new"}})
    later = read_features(compute(tmp_path / "later", renamed, standing=list(first)), 4)
    assert set(later) > set(first)
    assert later["Val_Cat_common_7"].sum() == 0
    assert later["Val_Cat_brand_new"].equals(first["Val_Cat_common_7"])


def test_what_is_excluded_is_not_even_in_the_pool(tmp_path):
    rows = random_rows(4, ["Pharmacy", "Fuel", "Other"])
    whole = read_features(compute(tmp_path / "whole", rows), 4)
    run = compute(tmp_path / "less", rows, exclude=["*loan*", "*Cat_pharmacy*", "Val_POS_L4M"])
    less = read_features(run, 4)
    gone = {"Num_Loan", "Num_Loan_Months", "Val_POS", *whole.filter(like="pharmacy")}
    assert set(whole) - set(less) == gone and len(gone) == 6
    pd.testing.assert_frame_equal(less, whole[less.columns])


def test_client_columns_become_features(tmp_path):
    clients = pd.DataFrame(
        {
            "client_id": [f"c{number:02}" for number in range(59)],
            "Products Held": [None, *range(58)],
            "Tier": np.resize(["Gold", "gold ", "Basic", None], 59),
        }
    )
    clients.to_csv(tmp_path / "clients.csv", index=False)
    source = {"clients": tmp_path / "clients.csv"}
    run = compute(tmp_path, random_rows(5), source, from_clients=["products_held", "tier"])
    found = read_features(run, 1).loc[["c00", "c01", "c02", "c03", "c59"]]
    assert found["products_held"].tolist() == [28.5, 0, 1, 2, 28.5]
    assert found["tier_gold"].tolist() == [1, 1, 0, 0, 0]
    assert found["tier_basic"].tolist() == [0, 0, 1, 0, 0]
    with pytest.raises(BanksomError, match=r"from_clients names 'teir'.*Did you mean 'Tier'"):
        compute(tmp_path, random_rows(5), source, from_clients=["teir"])


def test_a_pattern_with_a_slip_is_refused(tmp_path):
    with pytest.raises(BanksomError, match=r"'\*Laon\*', which matches no feature"):
        compute(tmp_path, random_rows(5), exclude=["*Laon*"])


@pytest.mark.parametrize(
    ("monthly", "window", "fault"),
    [
        ("sum(amont)", "sum(x)", r"features.monthly.x: .*amont.*timestamp, amount, balance"),
        ("sum(amount", "sum(x)", "features.monthly.x is not one SQL expression"),
        ("amount", "sum(x)", "features.monthly.x: it must be an aggregate"),
        ("summ(amount)", "sum(x)", "features.monthly.x: .*summ"),
        ("sum(amount)", "sum(amount)", r"features.own.Y.sql: .*amount.*are x, month"),
        ("sum(amount)", "list(x)", "features.own.Y.sql"),
        ("max(type)", "max(x)", "features.own.Y.sql must give a number"),
        ("sum(amount)", "sum(x), 1", "features.own.Y.sql is not one SQL expression"),
        ("1); select (1", "sum(x)", "not one SQL expression"),
        ("(select count(*) from read_csv('rows.csv'))", "sum(x)", "cannot use a subquery"),
        ("sum(amount)", "sum(sum(x)) over ()", "cannot use a window function"),
        ("sum(amount * random())", "sum(x)", "cannot use random"),
        ("max(current_date - timestamp::date)", "min(x)", "cannot use current_date"),
    ],
)
def test_a_mistake_is_named_before_any_row_is_read(monthly, window, fault):
    features = {"monthly": {"x": monthly}, "own": {"Y": {"sql": window}}}
    with pytest.raises(BanksomError, match=fault):
        check_own_features(Settings.model_validate({"features": features}))


@pytest.mark.parametrize(
    ("monthly", "unit", "fault"),
    [
        (
            "sum(category::integer)",
            "number",
            r"features.monthly.x fails on some clients' values \(",
        ),
        ("sum(amount)", "share", "features.own.Y is a share, but lies outside 0 to 1"),
    ],
)
def test_a_fault_in_the_values_quotes_none_of_them(tmp_path, monthly, unit, fault):
    own = {"monthly": {"x": monthly}, "own": {"Y": {"sql": "sum(x)", "unit": unit}}}
    with pytest.raises(BanksomError, match=fault) as failure:
        compute(tmp_path, random_rows(6, ["secret"]), **own)
    assert "secret" not in str(failure.value)


def test_the_sandbox_reads_no_file(tmp_path):
    from banksom.features.own import sandbox

    (tmp_path / "file.csv").write_text("a\n1\n")
    with sandbox(Settings()) as db, pytest.raises(Exception, match="disabled by configuration"):
        db.connection.execute("from read_csv(?)", [str(tmp_path / "file.csv")]).fetchall()


@pytest.mark.parametrize(
    ("sections", "fault"),
    [
        ({"features": {"channels": {"fee": "fees"}}}, "a type that is no channel"),
        ({"features": {"own": {"val_cw": {"sql": "1"}}}}, "is taken"),
        ({"features": {"own": {"Val_Cat_x": {"sql": "1"}}}}, "is taken"),
        ({"features": {"monthly": {"month": "1"}}}, "is taken"),
        ({"source": {"rules": [{"type": "wallet"}]}}, r"goes under \[features.channels]"),
        ({"features": {"horizon": [3]}}, "Did you mean 'horizons'"),
        ({"features": {"colour": 1}}, "unknown key 'colour'. There are: horizons, money_scale"),
    ],
)
def test_settings_that_cannot_work_are_refused(sections, fault):
    with pytest.raises(ValueError, match=fault):
        Settings.model_validate(sections)


def test_a_month_that_has_lost_its_categories_is_found(tmp_path):
    rows = random_rows(7)
    rows.loc[(rows["timestamp"].dt.month == 5) & (rows.index % 10 > 0), "category"] = ""
    rows.to_csv(tmp_path / "rows.csv", index=False)
    settings = Settings.model_validate({"source": {"files": [tmp_path / "rows.csv"]}})
    ledger = ingest(settings, Workspace(tmp_path / "workspace"))
    assert [each.place for each in check_categories(ledger, JUNE.window(6))] == [
        "2025-05 in rows.csv"
    ]
