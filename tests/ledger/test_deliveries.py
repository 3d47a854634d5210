"""Bad deliveries stop at the ledger gate with their file and line. Unusual banks pass it."""

import csv
import random
import re

import pytest

from banksom.errors import GateError
from banksom.ledger import ingest, soundness
from banksom.ledger.findings import limits
from banksom.ledger.gate import check_ledger, measure_ledger
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.ledger.bank import changed, in_month, make_rows, with_ids, write_csv

ROWS = make_rows(clients=40, months=4, rows_a_month=10)
BARE = changed(ROWS, type=None, balance=None)
MARCH = in_month(ROWS, 3)


@pytest.fixture
def deliver(tmp_path, make_run):
    """Write files by name, and give the run that lists them with its ledger."""

    def write(files, month="2025-04", **source):
        for name, rows in files.items():
            write_csv(tmp_path / "in" / f"{name}.csv", rows)
        window = {"eligibility": {"months": 4}, "features": {"horizons": [4]}}
        run = make_run(month, source={"files": [tmp_path / "in"], **source}, **window)
        return run, ingest(run.settings, run.workspace)

    return write


def with_march(march, rows=ROWS):
    return {"rest": in_month(rows, 1, 2, 4), "march": march}


def broken(run, ledger):
    """The measures past their limits, without the second that the gate itself takes."""
    table = measure_ledger(run.settings, ledger, run.month, run.workspace.scratch)
    return {measure for measure, most in limits().items() if table[measure].max() > most}


def stopped(run, ledger):
    return stop_message(check_ledger, run.settings, ledger, run.month, run.workspace.scratch)


def stop_message(function, *arguments):
    with pytest.raises(GateError, match=r"ledger gate failed.*nothing was published") as caught:
        function(*arguments)
    assert not re.search(r"\b00\d\d\b|\d\.\d\d\b", str(caught.value)), "an id or an amount"
    return str(caught.value)


def scaled(rows, factor):
    return changed(rows, amount=lambda row: row["amount"] * factor)


IDS = with_ids(ROWS)
AT_MARCH = r".* 2025-03.*\(march.csv, line 2\)"
BAD = {
    "twice": (
        with_march(MARCH) | {"copy": MARCH},
        r"twice.*copy.csv, line 2 and march.csv, line 2",
    ),
    "overlap": (
        {"a": ROWS[:1000], "b": ROWS[990:]},
        r"twice.*2025-03 \(a.csv, line 992 and b.csv, line 2\)",
    ),
    "twice in one file": (with_march(MARCH * 2), "twice" + AT_MARCH),
    "days missing": (
        with_march([row for row in MARCH if row["timestamp"].day % 3 == 0]),
        "working days missing" + AT_MARCH,
    ),
    "ends early": (with_march(MARCH[:250]), "working days missing" + AT_MARCH),
    "rows missing": (with_march(MARCH[::4]), "far thinner" + AT_MARCH),
    "clients missing": (
        with_march([row for row in MARCH if row["client_id"] < "0020"]),
        "clients continue" + AT_MARCH,
    ),
    "ids respelled": (
        with_march(changed(MARCH, client_id=lambda row: int(row["client_id"]))),
        "leading zeros",
    ),
    "cents": (with_march(scaled(MARCH, 100)), "in cents" + AT_MARCH),
    "flipped": (with_march(scaled(in_month(BARE, 3), -1), BARE), "flipped" + AT_MARCH),
    "all flipped": ({"all": scaled(ROWS, -1)}, r"against the balances.*all.csv, line 2(?s:.*)card"),
    "unsigned": ({"all": changed(BARE, amount=lambda row: abs(row["amount"]))}, "source.direction"),
    "currencies": (
        {"all": changed(ROWS, currency=lambda row: "usd" if row is ROWS[900] else "ZAR")},
        r"not mixed.*2025-03, ZAR and USD \(all.csv, line 902",
    ),
    "two contents": (
        {"a": IDS, "b": [IDS[0], IDS[7] | {"amount": 1}]},
        r"different contents.*a.csv, line 9 and b.csv, line 3",
    ),
    "one id in two months": (
        {"a": [*IDS, IDS[-1] | {"transaction_id": "T0"}]},
        r"different contents.*a.csv, line 2, line 1602",
    ),
    "no balances": (with_march(changed(MARCH, balance=None)), "has balances.* at march.csv"),
    "no types": (with_march(changed(MARCH, type=None)), "known types.* at march.csv"),
    "no accounts": (
        with_march(MARCH, changed(ROWS, account_id=lambda row: "A")),
        "account ids.* at march.csv",
    ),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_delivery_is_named(deliver, name):
    files, message = BAD[name]
    text = stopped(*deliver(files))
    assert re.search(message, text), text


def test_after_a_bad_delivery_the_flow_publishes_nothing(prefect_server, deliver):
    from banksom.flows.segmentation import segment_clients

    files, message = BAD["twice"]
    run, _ = deliver(files)
    assert re.search(message, stop_message(segment_clients, run.settings, run.workspace, run.month))
    assert not list(run.workspace.results.iterdir())


def test_a_sound_delivery_passes_and_its_rows_add_up(deliver):
    run, ledger = deliver({"a": IDS, "again": IDS[:500]}, month="2025-03")
    delivery = check_ledger(run.settings, ledger, run.month, run.workspace.scratch)
    assert [entry.file for entry in delivery.inputs] == ["a.csv", "again.csv"]
    assert vars(delivery.rows) == {
        "read": 2100,
        "used": 1200,
        "excluded": {"repeated id": 500, "after the as-of month": 400},
        "unmatched": 0,
    }


def test_a_large_bank_compares_ids_with_the_month_before(deliver, monkeypatch):
    monkeypatch.setattr(soundness, "IDS_COMPARED_AT_ONCE", 100)
    assert not broken(*deliver({"a": IDS}))
    assert broken(*deliver({"a": [*IDS, IDS[0] | {"transaction_id": "T500"}]})) == {"shared_ids"}


def test_the_last_month_is_judged_and_later_ones_are_not(deliver):
    april = [*scaled(in_month(ROWS, 4), 100)[::4], ROWS[-1] | {"amount": "x"}]
    files = {"all": in_month(ROWS, 1, 2, 3) + april}
    assert broken(*deliver(files)) >= {"scale_change", "debits_lost", "unreadable_rows"}
    assert not broken(*deliver(files, month="2025-03"))


def test_a_month_can_be_accepted_and_a_currency_chosen(deliver):
    assert not broken(*deliver(with_march(MARCH[::4]), accept_months=["2025-03"]))
    files = with_march(changed(MARCH, currency=lambda row: "USD" if row is MARCH[0] else "zar"))
    files["rest"] = changed(files["rest"], currency=lambda _: "ZAR")
    run, ledger = deliver(files, currency="ZAR")
    assert not broken(run, ledger)
    assert ledger.extracts[0].skipped == {"other currency": 1}


def present(row, clients_by_month):
    return int(row["client_id"]) - 7 < clients_by_month[row["timestamp"].month - 1]


UNUSUAL = {
    "season": {"all": make_rows(40, 4, lambda month: (12, 30, 7, 12)[month - 1])},
    "growth": {"all": [row for row in ROWS if present(row, (3, 12, 30, 40))]},
    "shrinking": {"all": [row for row in ROWS if present(row, (40, 35, 28, 20))]},
    "rows that look alike": {"a": ROWS + ROWS[::10], "b": make_rows(5, 4, seed=1) + ROWS[::500]},
    "credits apart": {
        "credits": [row for row in BARE if row["amount"] > 0],
        "debits": [row for row in BARE if row["amount"] < 0],
    },
    "fees apart": {
        "fees": [row for row in ROWS if row["type"] == "fee"],
        "rest": [row for row in ROWS if row["type"] != "fee"],
    },
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_an_unusual_bank_passes(deliver, name):
    assert not broken(*deliver(UNUSUAL[name]))


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_bank_does_not_fail_by_chance(deliver, seed):
    rng = random.Random(seed)
    rows = make_rows(rng.choice([1, 5, 20]), 4, lambda _: rng.choice([2, 2, 3, 9]), seed)
    assert not broken(*deliver({"all": rows}))


@pytest.mark.parametrize(
    ("change", "measure"),
    [
        ({"amount": lambda row: row["amount"] * 100}, "scale_change"),
        ({"amount": lambda row: -row["amount"]}, "flipped_share"),
        ({"type": lambda row: row["type"] if row["timestamp"].day > 23 else ""}, "untyped_share"),
    ],
)
def test_a_gross_fault_is_found_among_five_clients(deliver, change, measure):
    rows = changed(make_rows(5, 4, 12), balance=None)
    assert measure in broken(*deliver(with_march(changed(in_month(rows, 3), **change), rows)))


def test_a_few_accounts_that_lose_their_zeros_are_refused(deliver):
    rows = changed(make_rows(2, 4), account_id=lambda row: row["client_id"] + "1")
    march = changed(in_month(rows, 3), account_id=lambda row: int(row["account_id"]))
    message = stopped(*deliver(with_march(march, rows)))
    assert re.search("spelling.*2025-03, account_id.*march.csv.*rest.csv.*leading zeros", message)


def test_unreadable_rows_go_to_the_rejects_file_and_need_a_tolerance(deliver, tmp_path):
    rows = changed(ROWS, note=lambda row: "two\nlines" if row is ROWS[0] else "")
    rows[10] |= {"amount": "=12.34.5"}
    rows[20] |= {"timestamp": "2025-02-30"}
    rows[30] |= {"client_id": "1.23E+11"}
    rows[40] |= {"balance": "1e12"}
    run, ledger = deliver({"a": rows})
    with (tmp_path / "in/a.csv").open("a") as file:
        file.write("0007,2025-04-01,5,pos,5,,surplus\nTotal,,1,,,\n")
    message = stopped(run, ingest(run.settings, run.workspace))
    places = re.findall(r"a.csv, line (\d+)(?:, column '(\w+)')?", message)
    assert places == [
        ("13", "amount"),
        ("23", "timestamp"),
        ("33", "client_id"),
        ("43", "balance"),
        ("1603", ""),
    ]
    with (run.workspace.root / "rejects.csv").open() as file:
        rejects = list(csv.DictReader(file))
    assert [reject["line"] for reject in rejects] == [line for line, _ in places]
    assert rejects[0]["cells"].startswith("[") and "=12.34.5" in rejects[0]["cells"]

    run, ledger = deliver({"a": rows}, unreadable_tolerance=0.003)
    assert check_ledger(run.settings, ledger, run.month, run.workspace.scratch).rows.excluded == {
        "unreadable": 4
    }
    assert broken(*deliver({"a": rows}, unreadable_tolerance=0.002)) == {"unreadable_rows"}


@pytest.mark.parametrize("lost", [2, 20])
def test_no_tolerance_lets_a_file_be_cut_off(deliver, tmp_path, lost):
    run, _ = deliver({"a": ROWS}, unreadable_tolerance=0.5)
    path = tmp_path / "in/a.csv"
    path.write_bytes(path.read_bytes()[:-lost])
    assert re.search("cut off.*a.csv, line 1601", stopped(run, ingest(run.settings, run.workspace)))


def test_berka_cut_off(make_run, public_data):
    settings = load_settings(
        public_data / "berka/banksom.toml", [public_data / "berka/trans_cut_off.asc"]
    )
    run = make_run("1994-02", **dict(settings))
    assert "trans_cut_off.asc, line 49104" in stopped(run, ingest(settings, run.workspace))


@pytest.mark.parametrize(("name", "step"), [("berka/trans.asc", 3), ("berka_sample/trans.csv", 14)])
def test_berka_passes_as_it_grows_and_through_its_seasons(tmp_path, public_data, name, step):
    settings = load_settings(public_data / "berka/banksom.toml", [public_data / name])
    ledger = ingest(settings, Workspace(tmp_path))
    for month in ledger.months[::-step]:
        table = measure_ledger(settings, ledger, month, tmp_path)
        assert all(table[measure].max() <= most for measure, most in limits().items()), month
