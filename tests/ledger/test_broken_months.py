"""A partly broken month stops at the gate. Seasons, growth, holidays and wobbles do not."""

import numpy as np
import pandas as pd
import pytest

from banksom.io.database import connect
from banksom.ledger import ingest, summaries
from banksom.ledger.chance import Rates
from banksom.months import Month
from tests.ledger.damage import Bank, damaged, lifelike, simulated_months, some_clients
from tests.ledger.labelling import trials

JANUARY, MARCH, JUNE = (Month.parse(f"2025-0{number}") for number in (1, 3, 6))
HALF_A_YEAR = {"eligibility": {"months": 6}, "features": {"horizons": [6]}}


@pytest.fixture(scope="module")
def months(tmp_path_factory):
    return simulated_months(tmp_path_factory.mktemp("simulated"), 400, 6)


@pytest.fixture(scope="module")
def shared_bank(months, tmp_path_factory):
    return Bank(tmp_path_factory.mktemp("bank"), months, **HALF_A_YEAR)


@pytest.fixture
def bank(shared_bank):
    """Only the damaged month is read again."""
    yield shared_bank
    for month, rows in shared_bank.months.items():
        shared_bank.deliver(month, rows)


def of(*damage):
    return lambda rows: damaged(rows, *damage, np.random.default_rng(0))


def respelled(column, spell, share=0.4):
    def damage(rows):
        hit = some_clients(rows, share, np.random.default_rng(0))
        return rows.assign(**{column: rows[column].mask(hit, spell(rows[column]))})

    return damage


def with_busy_client(rows):
    """A shop that opens an account, and takes 20,000 equal card payments."""
    shop = rows.iloc[[0] * 20_000].assign(client_id="shop", account_id="till", type="pos", amount=5)
    return pd.concat([rows, shop.assign(balance=5.0 * np.arange(1, 20_001))])


def with_one(column, value):
    return lambda rows: rows.assign(**{column: rows[column].mask(rows.index == 700, value)})


SIX_TYPES = ["do", "so", "app", "ussd", "inet", "branch"]
BROKEN = {
    "80% of clients missing": (JUNE, of("missing", "some clients", 0.8), "clients_silent"),
    "30% of clients missing": (JUNE, of("missing", "some clients", 0.3), "clients_silent"),
    "30% missing earlier": (MARCH, of("missing", "some clients", 0.3), "clients_silent"),
    "30% missing at first": (JANUARY, of("missing", "some clients", 0.3), "clients_silent"),
    "days 22-30 missing": (JUNE, of("missing", "last days", 0.3), "days_missing"),
    "5 days missing": (JUNE, of("missing", "last days", 5 / 30), "days_missing"),
    "a payday missing": (JUNE, lambda r: r[r["timestamp"].dt.day != 25], "clients_lapsed"),
    "the first day missing": (JANUARY, lambda r: r[r["timestamp"].dt.day > 1], "clients_lapsed"),
    "80% of rows missing, beside a busy client": (
        JUNE,
        lambda rows: with_busy_client(of("missing", "some rows", 0.8)(rows)),
        "debits_lost",
    ),
    "no card rows": (JUNE, of("missing", "some cards", 1), "type_lost"),
    "pos renamed": (JUNE, lambda r: r.replace({"type": {"pos": "card"}}), "untyped_share"),
    "pos renamed to a known type": (MARCH, lambda r: r.replace({"pos": "cnp"}), "type_lost"),
    "95% of types empty": (JUNE, of("without types", "some rows", 0.95), "untyped_share"),
    "card rows in cents": (JUNE, of("amounts in cents", "some cards", 1), "scale_change"),
    "some clients in cents": (JANUARY, of("all in cents", "some clients", 0.2), "scale_change"),
    "six debit types positive": (
        JUNE,
        lambda r: r.assign(amount=r["amount"].mask(r["type"].isin(SIX_TYPES), -r["amount"])),
        "type_lost",
    ),
    "some clients unsigned": (JUNE, of("unsigned", "some clients", 0.1), "flipped_share"),
    "some cards unsigned": (JUNE, of("unsigned", "some cards", 0.3), "refund_share"),
    "balances in cents": (JUNE, of("balances in cents", "some rows", 1), "balance_breaks"),
    "balances all 0": (JUNE, of("balances 0", "some rows", 1), "balance_breaks"),
    "balances raised": (JUNE, lambda r: r.assign(balance=r["balance"] + 50_000), "balance_jumps"),
    "30% of rows doubled": (JUNE, of("doubled", "some rows", 0.3), "duplicate_share"),
    "one huge amount": (JUNE, with_one("amount", -9e11), "is_outlandish"),
    "one huge balance": (MARCH, with_one("balance", 9e11), "is_outlandish"),
    "ids in lower case": (JUNE, respelled("client_id", lambda x: x.str.lower()), "respelled_ids"),
    "ids padded": (MARCH, respelled("client_id", lambda x: "C00" + x.str[1:]), "respelled_ids"),
    "ids prefixed": (JUNE, respelled("client_id", lambda x: "ZA-" + x, 0.02), "respelled_ids"),
    "accounts renumbered": (JUNE, respelled("account_id", lambda x: x + "-01"), "respelled_ids"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_partly_broken_month_is_named_with_its_file(bank, name):
    month, damage, measure = BROKEN[name]
    bank.deliver(month, damage(bank.months[month]))
    place = bank.faults()[measure][0]
    assert place.startswith(str(month)) and f"({month}.parquet, row " in place


def test_an_outlandish_amount_is_named_by_its_row(bank):
    bank.deliver(JUNE, with_one("amount", -9e11)(bank.months[JUNE]))
    assert bank.faults() == {"is_outlandish": ["2025-06, one amount (2025-06.parquet, row 701)"]}


def test_one_busy_client_is_no_fault(bank):
    bank.deliver(JUNE, with_busy_client(bank.months[JUNE]))
    assert not bank.faults()


@pytest.mark.parametrize("month", [JANUARY, MARCH - 1])
def test_a_fault_before_the_window_stops_nothing(months, tmp_path, month):
    broken = of("missing", "last days", 0.3)(of("all in cents", "some rows", 1)(months[month]))
    length = JUNE.index - month.index
    window = {"eligibility": {"months": length}, "features": {"horizons": [length]}}
    assert not Bank(tmp_path, months | {month: broken}, **window).faults()


def test_a_lasting_change_needs_accepting_only_once(months, tmp_path):
    untyped = {
        month: rows.replace({"pos": "card"}) if month >= MARCH else rows
        for month, rows in months.items()
    }
    bank = Bank(tmp_path, untyped, **HALF_A_YEAR)
    assert bank.faults()["type_lost"][0].startswith("2025-03")
    source = bank.settings.source.model_copy(update={"accept_months": ("2025-03",)})
    bank.settings = bank.settings.model_copy(update={"source": source})
    assert not bank.faults()


@pytest.mark.parametrize("has_balances", [True, False])
def test_seasons_holidays_joiners_and_leavers_pass(tmp_path, has_balances):
    months = lifelike(simulated_months(tmp_path / "simulated", 300, 14, 1), weekends=has_balances)
    if not has_balances:
        months = {month: rows.drop(columns="balance") for month, rows in months.items()}
    bank = Bank(tmp_path, months)
    assert not bank.faults(max(months) - 2) and not bank.faults()


def test_a_holiday_on_the_very_first_day_is_no_fault(months, tmp_path):
    """The balances then prove nothing about January, while they do about February."""
    booked = months[JANUARY]["timestamp"].clip(lower=pd.Timestamp("2025-01-02"))
    two = {JANUARY: months[JANUARY].assign(timestamp=booked), JANUARY + 1: months[JANUARY + 1]}
    assert not Bank(tmp_path, two).faults()


def test_a_sample_of_the_clients_finds_the_same_faults(months, tmp_path, monkeypatch):
    monkeypatch.setattr(summaries, "SAMPLED_CLIENTS", 150)
    june = respelled("client_id", lambda ids: ids.str.lower(), 0.6)(months[JUNE])
    bank = Bank(tmp_path, months | {JUNE: june}, **HALF_A_YEAR)
    assert set(bank.faults()) == {"respelled_ids", "clients_silent"}


def test_months_summed_up_together_are_as_each_alone(months, tmp_path, monkeypatch):
    """Also where their samples differ in stride, and where ids and balances recur."""
    monkeypatch.setattr(summaries, "SAMPLED_CLIENTS", 250)
    numbered = {m: rows.assign(transaction_id=rows.index.map(str)) for m, rows in months.items()}
    numbered[MARCH] = numbered[MARCH][some_clients(numbered[MARCH], 0.5, np.random.default_rng(0))]
    bank = Bank(tmp_path, numbered)
    months[JUNE][:3000].to_parquet(bank.files / "again.parquet", index=False)
    ledger = ingest(bank.settings, bank.workspace)

    def summed_up(*groups):
        parts = []
        for group in groups:
            with connect(bank.settings.resources) as db:
                parts.append(summaries.summarise(db, ledger, group))
        tables = {n: pd.concat(part[n].to_pandas() for part in parts) for n in summaries.SUMMARIES}
        return {n: table.sort_values([*table], ignore_index=True) for n, table in tables.items()}

    assert summaries.in_groups(ledger, ledger.months) == [[*months]]
    together, apart = summed_up([*months]), summed_up(*([month] for month in months))
    assert together["totals"]["stride"].tolist() == [2, 2, 1, 2, 2, 2]
    for name, table in together.items():
        assert len(table), name
        pd.testing.assert_frame_equal(table, apart[name])


def test_a_new_month_reads_no_other_months_rows(months, tmp_path, monkeypatch):
    bank = Bank(tmp_path, months, **HALF_A_YEAR)
    assert not bank.faults(JUNE - 1)
    read, view_rows = set(), summaries.view_rows

    def watching(db, name, files, **options):
        read.update(file.parts[-3] for file in files)
        view_rows(db, name, files, **options)

    monkeypatch.setattr(summaries, "view_rows", watching)
    assert not bank.faults()
    assert read == {f"month={JUNE.index}"}

    memos = bank.workspace.cache / "deliveries"
    next(memos.glob("2025-03/*/activity.parquet")).write_bytes(b"damaged")
    bank.deliver(JUNE, months[JUNE][1:])
    (bank.files / "2025-01.parquet").unlink()
    assert not bank.faults()
    assert read == {f"month={JUNE.index}", f"month={MARCH.index}"}
    assert sorted(entry.parent.name for entry in memos.glob("*/*")) == [*map(str, months)][1:]


@pytest.mark.parametrize(
    ("hits", "clients", "excess"),
    [
        ([1, 0, 2, 30], 300, 29),
        ([1, 0, 2, 6], 300, 0),  # chance
        ([0, 0, 0, 1], 1, 0),  # one client
        ([50_000, 51_000, 49_000, 70_000], 1_000_000, 0),  # certain, but no jump
        ([1000, 9000, 2000, 20_000, 15_000, 30_000], 1_000_000, 0),  # within the seasons' spread
    ],
)
def test_only_an_unlikely_jump_is_an_excess(hits, clients, excess):
    rates = Rates(np.array(hits, float), np.full(len(hits), float(clients)))
    assert rates.excess(len(hits) - 1, range(len(hits) - 1)) == pytest.approx(excess)


def test_what_passes_changes_few_labels_and_a_wobble_passes(tmp_path):
    """benchmarks/deliveries.py runs many more trials."""
    bank = Bank(tmp_path, simulated_months(tmp_path / "simulated", 2000, 12))
    found = list(trials(bank, 6, np.random.default_rng(0)))
    passed = [trial.changed for trial in found if trial.changed is not None]
    assert 0 < len(passed) < len(found)
    assert max(passed) <= 0.03, found

    december = max(bank.months)
    wobbly = of("missing", "some rows", 0.005)(bank.months[december])
    bank.deliver(december, of("missing", "some clients", 0.015)(wobbly))
    assert not bank.faults()
