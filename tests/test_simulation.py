from dataclasses import replace

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from typer.testing import CliRunner

from banksom.catalogue.channels import EVENT_TYPES, NON_FLOW_TYPES, TYPES
from banksom.cli import app
from banksom.errors import BanksomError
from banksom.months import Month
from banksom.settings import load_settings
from banksom.simulation import CATEGORIES, LEADING_CATEGORIES, PERSONAS, Shift, extract, simulate

CLIENTS = 2000


def query(bank, sql):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.read_parquet([str(file) for file in bank.transactions]).create_view("ledger")
        connection.read_csv(str(bank.personas)).create_view("personas")
        return connection.sql(sql).df()


def scalar(bank, sql):
    return query(bank, sql).iat[0, 0]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def debits_by_persona(bank):
    """Debits of each type for a client of each persona."""
    counts = query(
        bank,
        """select persona, type, count(*) as debits from ledger join personas using (client_id)
        where amount < 0 group by all""",
    ).pivot_table(index="persona", columns="type", values="debits", fill_value=0)
    return counts.div(pd.read_csv(bank.personas)["persona"].value_counts(), axis=0)


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("bank"), CLIENTS, 12)


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("cards"), 1000, 12, seed=7, cards_only=True)


def category_shares(bank):
    """Each category's share of a client's debits, indexed by persona and client."""
    counts = query(
        bank,
        """select persona, client_id, category, count(*) as debits
        from ledger join personas using (client_id) where category is not null group by all""",
    ).pivot_table(index=["persona", "client_id"], columns="category", values="debits", fill_value=0)
    return counts.div(counts.sum(axis=1), axis=0)


def test_files_have_the_native_columns(bank):
    assert [file.name for file in bank.transactions] == [
        f"2025-{n:02}.parquet" for n in range(1, 13)
    ]
    assert {field.name: str(field.type) for field in pq.read_schema(bank.transactions[0])} == {
        "client_id": "string",
        "account_id": "string",
        "timestamp": "timestamp[ms]",
        "amount": "decimal128(18, 2)",
        "type": "string",
        "balance": "decimal128(18, 2)",
    }
    source = load_settings(bank.config).source
    assert source.files == (bank.folder / "transactions",)
    assert source.clients.file == bank.clients
    ids = set(query(bank, "select distinct client_id from ledger")["client_id"])
    assert len(ids) == CLIENTS
    assert ids == set(pd.read_parquet(bank.clients)["client_id"])
    assert ids == set(pd.read_csv(bank.personas)["client_id"])
    assert scalar(bank, "select count(*) from ledger") == bank.rows


def test_a_file_holds_its_month_in_time_order_with_clients_interleaved(bank):
    rows = pd.read_parquet(bank.transactions[1], columns=["client_id", "timestamp"])
    assert set(rows["timestamp"].dt.date) == set(pd.date_range("2025-02-01", "2025-02-28").date)
    assert rows["timestamp"].dt.floor("min").is_monotonic_increasing
    assert (rows["client_id"] == rows["client_id"].shift()).mean() < 0.01


def test_every_type_occurs_and_only_events_have_no_amount(bank):
    types = query(bank, "select type, avg((amount = 0)::int) as zeros from ledger group by type")
    assert dict(types.to_numpy()) == {name: name in EVENT_TYPES for name in TYPES}


def test_balances_chain_across_rows_and_months(bank):
    breaks = """select count(*) from (
        select 1 from ledger window account as (partition by account_id order by timestamp)
        qualify balance - amount <> lag(balance) over account
            or timestamp = lag(timestamp) over account)"""
    assert scalar(bank, breaks) == 0


def test_own_transfers_move_money_between_two_accounts_of_a_client(bank):
    transfers = query(
        bank,
        """select sum(amount) as net, count(distinct account_id) as accounts from ledger
        where type = 'own_transfer' group by client_id, timestamp""",
    )
    assert set(transfers["net"]) == {0}
    assert set(transfers["accounts"]) == {2}


def test_some_clients_overdraw_join_leave_or_are_ineligible(bank):
    shares = query(
        bank,
        f"""with months as (
            select client_id, month(timestamp) as number, min(balance) as low,
                sum(amount) filter (amount > 0) >= 2000 and count_if(amount < 0) >= 5 as passes
            from ledger where type not in {NON_FLOW_TYPES} group by all)
        select min(low) < -100 as overdraws, min(number) > 1 as joins, max(number) < 12 as leaves,
            count(*) filter (passes) < 12 as ineligible
        from months group by client_id""",
    ).mean()
    assert 0.02 < shares["overdraws"] < 0.15
    assert 0.005 < shares["joins"] < 0.04
    assert 0.005 < shares["leaves"] < 0.04
    assert 0.05 < shares["ineligible"] < 0.15


def test_the_last_quarter_is_close_to_the_thesis(bank):
    """Means and shares of zeros are from Enslin 2018, appendices D and F."""
    assert bank.rows / CLIENTS / 12 == pytest.approx(41, rel=0.05)
    counts = query(
        bank,
        """select client_id, type, count(*) as debits from ledger
        where amount < 0 and month(timestamp) >= 10 group by all""",
    ).pivot_table(index="client_id", columns="type", values="debits", fill_value=0)
    means = {"pos": 36.8, "air": 23.7, "cw": 16.1, "app": 13.3, "ussd": 4.6}
    assert counts.mean()[list(means)].to_dict() == pytest.approx(means, rel=0.2)
    zeros = {"ussd": 0.58, "app": 0.54, "inet": 0.80, "so": 0.75, "cnp": 0.94, "elec": 0.67}
    assert (counts == 0).mean()[list(zeros)].to_dict() == pytest.approx(zeros, abs=0.05)


def test_personas_behave_as_the_thesis_describes(bank):
    debits = debits_by_persona(bank)
    most = {"ussd": "prepaid", "elec": "prepaid", "do": "traditional", "naedo": "traditional"}
    most |= dict.fromkeys(("app", "inet", "cnp"), "digital")
    assert debits.idxmax()[list(most)].to_dict() == most
    least = {"do": "prepaid", "app": "traditional", "air": "cash", "elec": "cash"}
    assert debits.idxmin()[list(least)].to_dict() == least
    assert debits.sum(axis=1).idxmin() == "cash"
    bounces = """select persona from personas left join ledger using (client_id) group by persona
        order by count_if(type = 'do_insuf_funds') / count(distinct client_id) desc"""
    assert scalar(bank, bounces) == "mixed"


def test_behaviour_is_stationary_and_clients_persist(bank):
    quarters = query(
        bank,
        """select client_id, quarter(timestamp) as number, count(*) as rows,
            sum(abs(amount)) as turnover, avg(balance) as balance
        from ledger group by all""",
    ).pivot(index="client_id", columns="number")
    quarters = quarters.dropna()
    for measure in ("rows", "turnover", "balance"):
        first, last = quarters[measure][1], quarters[measure][4]
        assert last.median() == pytest.approx(first.median(), rel=0.05)
        assert first.corr(last, method="spearman") > 0.8


def test_full_overlap_leaves_the_personas_without_meaning(tmp_path):
    banks = [
        simulate(tmp_path / persona, 200, 1, overlap=1, shares=[p == persona for p in PERSONAS])
        for persona in ("digital", "cash")
    ]
    assert [set(pd.read_csv(b.personas)["persona"]) for b in banks] == [{"digital"}, {"cash"}]
    assert banks[0].transactions[0].read_bytes() == banks[1].transactions[0].read_bytes()


def test_a_shift_changes_behaviour_from_its_month_on(bank, tmp_path):
    shifted = simulate(tmp_path, CLIENTS, 2, shift=Shift(Month.parse("2025-02"), 0.5, "digital"))
    assert shifted.transactions[0].read_bytes() == bank.transactions[0].read_bytes()
    app_debits = [
        scalar(
            replace(b, transactions=b.transactions[1:2]),
            "select count_if(type = 'app') from ledger",
        )
        for b in (bank, shifted)
    ]
    assert app_debits[1] > 1.5 * app_debits[0]
    truth = pd.read_csv(shifted.personas)
    assert truth["persona"].equals(pd.read_csv(bank.personas)["persona"])
    assert (truth["persona_after_shift"] == "digital").mean() == pytest.approx(0.6, abs=0.04)


def test_a_month_depends_on_the_seed_and_not_on_later_months(bank, tmp_path):
    again = simulate(tmp_path / "again", CLIENTS, 1)
    other = simulate(tmp_path / "other", CLIENTS, 1, seed=1)
    assert again.transactions[0].read_bytes() == bank.transactions[0].read_bytes()
    assert other.transactions[0].read_bytes() != bank.transactions[0].read_bytes()


def test_a_larger_bank_written_in_small_groups_holds_the_smaller_one(bank, tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "_GROUP_ROWS", 5000)
    larger = simulate(tmp_path, 5000, 1, transaction_ids=True)
    rows = pd.read_parquet(larger.transactions[0])
    assert rows.pop("transaction_id").is_unique
    shared = rows[rows["client_id"] <= f"C{CLIENTS:07}"].reset_index(drop=True)
    assert shared.equals(pd.read_parquet(bank.transactions[0]))


def test_categories_label_purchases_and_change_no_other_column(bank, tmp_path):
    labelled = simulate(tmp_path, CLIENTS, 2, categories=True)
    rows = pq.read_table(labelled.transactions[1])
    assert rows.drop_columns("category").equals(pq.read_table(bank.transactions[1]))
    assert labelled.clients.read_bytes() == bank.clients.read_bytes()
    rows = rows.to_pandas()
    unlabelled = ("cw", "branch", "so", "loan", "fee", "own_transfer")
    assert rows["category"].notna().equals((rows["amount"] < 0) & ~rows["type"].isin(unlabelled))
    assert set(rows["category"].dropna()) == set(CATEGORIES)
    assert set(rows["category"][rows["type"] == "air"]) == {"Phone"}


def test_a_bank_of_cards_has_no_other_debits_and_its_balances_chain(cards):
    kinds = query(cards, "select distinct type, sign(amount), category is not null from ledger")
    assert set(kinds.itertuples(index=False)) == {
        ("pos", -1, True),
        ("other", 1, False),
        ("interest", 1, False),
    }
    breaks = """select count(*) from (select 1 from ledger qualify
        balance - amount <> lag(balance) over (partition by account_id order by timestamp))"""
    assert scalar(cards, breaks) == 0


def test_tickets_suit_their_categories(cards):
    tickets = dict(query(cards, "select category, -median(amount) from ledger group by 1").values)
    assert tickets["Travel"] > 2 * tickets["Groceries"] > 4 * tickets["Public transport"]


def test_each_persona_buys_most_of_its_leading_categories(cards):
    means = category_shares(cards).groupby("persona").mean()
    for persona in PERSONAS:
        assert set(means[list(LEADING_CATEGORIES[persona])].idxmax()) == {persona}


def test_what_clients_buy_reveals_most_personas_but_not_all(cards):
    shares = category_shares(cards)
    found = KMeans(5, n_init=10, random_state=0).fit_predict(scale(shares**0.5))
    assert 0.75 < adjusted_rand_score(shares.index.get_level_values("persona"), found) < 0.95


def test_full_overlap_leaves_the_personas_without_tastes(tmp_path):
    digital, cash = (
        simulate(tmp_path / name, 200, 1, overlap=1, shares=weights, cards_only=True)
        for name, weights in {"digital": (0, 1, 0, 0, 0), "cash": (0, 0, 0, 0, 1)}.items()
    )
    assert digital.transactions[0].read_bytes() == cash.transactions[0].read_bytes()


def test_a_shift_changes_what_clients_buy(cards, tmp_path):
    shift = Shift(Month.parse("2025-02"), 1, "digital")
    shifted = simulate(tmp_path, 1000, 2, seed=7, cards_only=True, shift=shift)
    assert shifted.transactions[0].read_bytes() == cards.transactions[0].read_bytes()
    travel = "select avg((category = 'Travel')::int) from ledger where month(timestamp) = 2"
    assert scalar(shifted, travel) > 1.5 * scalar(cards, travel)


def test_a_larger_bank_of_cards_holds_the_smaller_one(cards, tmp_path, monkeypatch):
    monkeypatch.setattr(extract, "_GROUP_ROWS", 5000)
    rows = pd.read_parquet(simulate(tmp_path, 5000, 1, seed=7, cards_only=True).transactions[0])
    shared = rows[rows["client_id"] <= "C0001000"].reset_index(drop=True)
    assert shared.equals(pd.read_parquet(cards.transactions[0]))


@pytest.mark.parametrize("option", ["categories", "cards_only"])
def test_the_command_writes_categories_as_csv(tmp_path, option):
    arguments = f"simulate --clients 50 --months 1 --format csv --{option.replace('_', '-')} --out"
    assert CliRunner().invoke(app, [*arguments.split(), str(tmp_path)]).exit_code == 0
    twin = simulate(tmp_path / "twin", 50, 1, **{option: True})
    text = pd.read_csv(tmp_path / "transactions" / "2025-01.csv")["category"]
    assert text.equals(pd.read_parquet(twin.transactions[0])["category"])


def test_one_client_is_enough(tmp_path):
    assert simulate(tmp_path, 1, 2).rows > 0


def test_the_command_writes_the_same_rows_as_csv(tmp_path):
    arguments = (
        f"simulate --clients 50 --months 2 --end 2024-02 --seed 3 --format csv --out {tmp_path}"
    )
    result = CliRunner().invoke(app, arguments.split())
    assert result.exit_code == 0
    assert "2024-01 to 2024-02" in result.output
    twin = simulate(tmp_path / "twin", 50, 2, 3, start=Month.parse("2024-01"))
    text = pd.read_csv(tmp_path / "transactions" / "2024-02.csv", dtype=str)
    assert text.equals(pd.read_parquet(twin.transactions[1]).astype(str))


def test_a_new_simulation_replaces_the_old_and_keeps_the_users_files(tmp_path):
    old = simulate(tmp_path, 20, 3, file_format="csv")
    (tmp_path / "notes.txt").write_text("mine")
    old.config.write_text(old.config.read_text() + "[model]\nseed = 4\n")
    new = simulate(tmp_path, 10, 1)
    assert list((tmp_path / "transactions").iterdir()) == new.transactions
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert load_settings(new.config).model.seed == 4


@pytest.mark.parametrize(
    ("name", "simulated_before"),
    [
        ("banksom.toml", False),
        ("clients.parquet", False),
        ("simulation.json", False),
        ("transactions/2025-01.parquet", False),
        ("transactions/2025-01.parquet", True),
        ("transactions/real.csv", True),
    ],
)
def test_a_users_file_is_never_overwritten(tmp_path, name, simulated_before):
    if simulated_before:
        simulate(tmp_path, 10, 1)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(BanksomError, match="in the way"):
        simulate(tmp_path, 10, 1)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"clients": 0}, "clients must"),
        ({"clients": 10**9}, "clients must"),
        ({"months": 0}, "months must"),
        ({"seed": -1}, "seed must"),
        ({"start": Month.parse("9999-12")}, "years"),
        ({"file_format": "xlsx"}, "format must"),
        ({"overlap": 1.5}, "overlap must"),
        ({"shares": (1, 1)}, "shares must"),
        ({"shares": (0, 0, 0, 0, 0)}, "shares must"),
        ({"shift": Shift(Month.parse("2024-12"))}, "before the first month"),
        ({"shift": Shift(Month.parse("2025-01"), persona="rich")}, "one of prepaid"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, options, complaint):
    with pytest.raises(BanksomError, match=complaint):
        simulate(tmp_path / "bank", **{"clients": 10, "months": 1, **options})
    assert not (tmp_path / "bank").exists()


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "bank").write_text("mine")
    with pytest.raises(BanksomError, match="Cannot write the bank"):
        simulate(tmp_path / "bank", 10, 1)
