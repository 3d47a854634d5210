"""`banksom init` and `banksom check`, on extracts that do not have our columns."""

import re
import tomllib
from decimal import Decimal
from itertools import cycle
from pathlib import Path

import pytest
from typer.testing import CliRunner

from banksom.cli import app
from banksom.ledger import ingest
from banksom.settings import load_settings
from banksom.workspace import Workspace
from tests.commands import CHECKOUT, banksom, command_environment
from tests.ledger.bank import as_tuples, changed, in_month, make_rows, read_back, write_csv
from tests.ledger.cards import write_card_workbooks, write_workbook

ROWS = make_rows(clients=20, months=3, rows_a_month=8)
WORDS = {
    "pos": "POS purchase",
    "cw": "Cash withdrawal",
    "do": "Direct debit",
    "app": "APP",
    "fee": "ATM withdrawal fee",
    "other": "Salary",
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)])
    return result.output + str(result.exception or ""), result.exit_code


def init(*files):
    output, code = command("init", *files)
    assert code == 0, output
    return Path("banksom.toml").read_text(encoding="utf-8")


def drafted_rows():
    return read_back(ingest(load_settings(), Workspace(Path("workspace").absolute())))


def renamed(rows, **columns):
    return [{name: cell(row) for name, cell in columns.items()} for row in rows]


def two_columns(debit, credit, unused):
    return {
        credit: lambda r: max(r["amount"], 0) or unused,
        debit: lambda r: max(-r["amount"], 0) or unused,
    }


COMMON = {"Customer No": lambda r: r["client_id"], "BookingDate": lambda r: r["timestamp"]}
CODES = {"k7": lambda r: WORDS[r["type"]]}
BALANCE = {"Running Balance": lambda r: r["balance"]}
SIZE = {"Amount (EUR)": lambda r: abs(r["amount"])}
EXTRACTS = {
    "signed": CODES | {"Value": lambda r: r["amount"]},
    "outflow positive": CODES | {"Value": lambda r: -r["amount"]},
    "direction in words": CODES | SIZE | {"x": lambda r: "CR" if r["amount"] > 0 else "DR"},
    "direction by balances": CODES | SIZE | BALANCE | {"x": lambda r: 1 + (r["amount"] > 0)},
    "direction by type": CODES | SIZE,
    "withdrawal as a direction": CODES
    | SIZE
    | {"type": lambda r: "credit" if r["amount"] > 0 else "withdrawal"},
    "two columns": CODES | two_columns("Paid out", "Paid in", ""),
    "withdrawal and deposit": CODES | two_columns("Withdrawal Amt.", "Deposit Amt.", "0.00"),
    "two columns beside their size": CODES | SIZE | two_columns("DR_AMT", "CR_AMT", ""),
    "two columns in another language": CODES | two_columns("Wyplata", "Wplata", "-"),
    "only credits marked": CODES
    | {"Amount": lambda r: f"{r['amount']} Cr" if r["amount"] > 0 else -r["amount"]},
    "only credits flagged": CODES | SIZE | {"x": lambda r: "CR" * (r["amount"] > 0)},
    "two columns and their mark": CODES
    | two_columns("Debit", "Credit", "")
    | BALANCE
    | {"x": lambda r: "C" if r["amount"] > 0 else "D"},
    "a yes for credits": CODES | SIZE | {"isCredit": lambda r: r["amount"] > 0},
    "a mark for the balance": CODES
    | SIZE
    | {
        "Dr/Cr": lambda r: "CR" if r["amount"] > 0 else "DR",
        "Running Balance": lambda r: abs(r["balance"]),
        "Dr/Cr.1": lambda r: "CR" if r["balance"] > 0 else "DR",
    },
    "free text": {
        "Amount": lambda r: r["amount"],
        "Details": lambda r: f"{WORDS[r['type']]} Mr Smith {r['timestamp']:%j%H%M}",
    },
    "fee in a second column": {
        "Amount": lambda r: r["amount"],
        "operation": lambda r: WORDS[r["type"].replace("fee", "cw")],
        "k_symbol": lambda r: "monthly fee" * (r["type"] == "fee"),
        "Product": lambda r: "loan" if r["client_id"] < "0010" else "current",
    },
}


@pytest.mark.parametrize("name", EXTRACTS)
def test_the_draft_is_right_where_the_codes_are_english(name):
    write_csv(Path("extract.csv"), renamed(ROWS, **COMMON, **EXTRACTS[name]), delimiter=";")
    text = init("extract.csv")
    expected = ROWS if "Running Balance" in EXTRACTS[name] else changed(ROWS, balance=None)
    assert drafted_rows() == as_tuples(expected), text
    assert "Smith" not in text


@pytest.mark.parametrize(("debit", "credit"), [("D", "C"), ("Card purchase", "Salary")])
def test_reversals_do_not_hide_the_direction(debit, credit):
    rows = changed(ROWS, side=lambda r: debit if r["amount"] < 0 else credit, balance=None)
    rows += [row | {"amount": -row["amount"]} for row in rows[::12] if row["side"] == debit]
    written = changed(rows, amount=lambda r: r["amount"] * (-1 if r["side"] == debit else 1))
    write_csv(Path("a.csv"), written)
    text = init("a.csv")
    assert drafted_rows() == as_tuples(rows), text


def test_debits_and_credits_in_separate_files_keep_their_direction():
    for code, sign in (("D", -1), ("C", 1)):
        rows = [
            r | {"amount": abs(r["amount"]), "dc": code} for r in ROWS if r["amount"] * sign > 0
        ]
        write_csv(Path(f"in/{code}.csv"), changed(rows, balance=None))
    init("in")
    assert drafted_rows() == as_tuples(changed(ROWS, balance=None))


def test_min_inflow_is_lowered_for_lack_of_credits_only_if_the_signs_are_confirmed():
    unsigned = changed(ROWS, amount=lambda r: abs(r["amount"]), balance=None)
    write_csv(Path("a.csv"), [*unsigned, *(r | {"amount": -5} for r in unsigned[::20])])
    text = init("a.csv")
    assert re.search(r"\nmin_inflow = 2000  # CHECK: .*look at the signs", text)
    assert re.search(r"\npositive = .*# CHECK", text)
    Path("banksom.toml").unlink()
    write_csv(Path("a.csv"), [row for row in unsigned if row["type"] in ("pos", "cw")])
    assert tomllib.loads(init("a.csv"))["eligibility"]["min_inflow"] == 0


def test_a_status_column_gets_a_rule_that_spares_events():
    rows = [*ROWS, ROWS[-1] | {"amount": 0, "type": "insuf_funds"}]
    booked = changed(rows, State=lambda r: "COMPLETED" if r["amount"] else "DECLINED")
    write_csv(Path("in/1.csv"), booked[:-20])
    codes = ["PENDING", "REVERTED", "DECLINED"]
    unbooked = [booked[-2] | {"State": code, "balance": ""} for code in codes]
    write_csv(Path("in/2.csv"), [*booked[-20:], *unbooked])
    assert 'type = "ignore"  # CHECK' in init("in")
    assert drafted_rows() == as_tuples(rows)


def test_a_native_folder_keeps_its_name_and_finds_its_client_table():
    for month in (1, 2, 3):
        write_csv(Path(f"in/{month}.csv"), in_month(ROWS, month))
    write_csv(Path("in/people.csv"), [{"client_id": "0007", "quality_banking": 1}])
    settings = tomllib.loads(init("in"))
    assert (settings["source"]["files"], settings["source"]["clients"]) == (["in"], "in/people.csv")
    assert "rules" not in settings["source"]
    assert settings["features"]["horizons"] == [3]
    # Fees are no debits, so the default of 5 would shut out over a third of these clients.
    assert settings["eligibility"] == {"months": 3, "min_inflow": 2000, "min_debits": 4}
    assert drafted_rows() == as_tuples(ROWS)


@pytest.mark.parametrize(("unit", "scale"), [(Decimal("0.25"), 0.1), (100, 50), (1, 1)])
def test_the_thresholds_suit_the_currency_and_keep_the_students(unit, scale):
    def amount(row):
        return round(row["amount"] * unit / (30 if row["client_id"] < "0010" else 1), 2)

    write_csv(Path("a.csv"), changed(ROWS, amount=amount, balance=None, type=None))
    text = init("a.csv")
    assert load_settings().features.money_scale == scale
    assert re.search(r"\nmin_inflow = [1-9]\d*  # CHECK", text)
    assert "20 of 20 active clients pass" in text


def with_purchases(column, values):
    cells = cycle(values)
    rows = changed(ROWS, **{column: lambda r: next(cells) if r["amount"] < 0 else ""})
    return changed(rows, type=None, kind=lambda r: WORDS[r["type"]])


BOUGHT = ["Groceries", "Conference Fees", "Electricity", "Mobile", "Travel", "Betting", "Church"]
MERCHANT_CODES = [5411, 5812, 5541, 4111, 7995]


@pytest.mark.parametrize(
    ("column", "values", "excluded"),
    [
        ("Spend Type", BOUGHT[1:4], []),
        ("DESC 1", BOUGHT, ["betting", "church"]),
        ("x9", MERCHANT_CODES, ["gambling", "pharmacy", "religion_and_politics"]),
    ],
)
def test_categories_are_drafted_and_give_no_types(column, values, excluded):
    centres = cycle(range(3001, 3012))
    rows = changed(with_purchases(column, values), centre=lambda _: next(centres))
    write_csv(Path("a.csv"), rows)
    text = init("a.csv")
    settings = load_settings()
    assert settings.source.columns.category == column
    assert drafted_rows() == as_tuples(ROWS), text
    assert all(settings.features.catalogue.excluding(f"Val_Cat_{key}") for key in excluded)
    assert not settings.features.catalogue.excluding("Val_Cat_groceries")
    assert bool(re.search(r"\nexclude = .*# CHECK", text)) == bool(excluded)


def test_a_category_column_of_payment_kinds_gives_types():
    write_csv(Path("a.csv"), changed(ROWS, type=None, Category=lambda r: WORDS[r["type"]]))
    init("a.csv")
    assert load_settings().source.columns.category == ""
    assert drafted_rows() == as_tuples(ROWS)


def test_check_lists_the_categories_and_counts_their_features():
    values = ["Pharmacy", "Casino", "Casino", *(f"shop {number}" for number in range(44))]
    write_csv(Path("a.csv"), with_purchases("category", values))
    Path("banksom.toml").write_text('[features]\nexclude = ["*Cat_pharmacy*"]')
    output, _ = command("check", "a.csv")
    assert "46 spending categories: 40 with features, 5 pooled in `other`, 1 excluded" in output
    assert re.search(r"Client months\n +casino +\d+\n", output)
    assert "not in features.exclude: casino (gambling)" in output
    assert f" of {125 + 3 * 41} features" in output


def test_an_amount_is_never_the_client():
    columns = {
        "date": lambda r: r["timestamp"],
        "amount": lambda r: r["amount"],
        "a": lambda r: abs(r["amount"]) % 7,
        "net": lambda r: int(r["amount"]) % 7,
        "b": lambda r: r["client_id"],
    }
    write_csv(Path("a.csv"), renamed(ROWS, **columns))
    assert tomllib.loads(init("a.csv"))["source"]["columns"]["client_id"] == "b"


def test_a_folder_of_card_workbooks_gets_a_short_draft():
    purchases = write_card_workbooks(Path("cards"), months=4, cards=25)
    text = init("cards")
    settings = tomllib.loads(text)
    assert settings["source"] == {
        "files": ["cards/purchases-*"],
        "positive": "outflow",
        "columns": {
            "client_id": "CARD NUMBER",
            "timestamp": "TRANS DATE",
            "amount": "ORIGINAL GROSS AMT",
            "category": "TRANS CAC DESC 1",
        },
    }, text
    assert settings["eligibility"]["min_inflow"] == 0
    assert len([line for line in text.splitlines() if line]) <= 20 and text.count("CHECK") <= 6
    assert sorted((row[0], -row[2]) for row in drafted_rows()) == sorted(purchases)


def test_a_narrow_table_with_a_client_a_date_and_an_amount_is_left_out():
    write_csv(Path("in/a.csv"), changed(ROWS, x=lambda _: 1, y=lambda _: 1))
    write_csv(Path("in/loans.csv"), changed(ROWS[:9], type=None, balance=None, term=lambda _: 12))
    assert re.search("# CHECK: left out.*loans.csv", init("in"))
    assert drafted_rows() == as_tuples(ROWS)


def test_a_sheet_is_named_only_for_the_workbooks_that_need_it():
    for month, titles in enumerate([["Jan", "Raw"], ["Feb", "Copy"], ["Mar"]], 1):
        rows = changed(in_month(ROWS, month), balance=None)
        cells = [[*rows[0]], *([*row.values()] for row in rows)]
        write_workbook(Path(f"in/{month}.xlsx"), dict.fromkeys(titles, cells))
    assert re.search(r"(Jan, Raw|Feb, Copy).*--sheet", command("init", "in")[0])
    init("in", "--sheet", "Jan", "--sheet", "Feb")
    assert drafted_rows() == as_tuples(changed(ROWS, balance=None))


def test_doubts_are_marked_and_the_draft_still_reads():
    debits = [row for row in ROWS if row["amount"] < 0 and row["timestamp"].day <= 12]
    columns = {
        "who": lambda r: f"K{r['client_id']}",
        "on": lambda r: f"{r['timestamp']:%d/%m/%Y}",
        "spent": lambda r: -r["amount"],
        "code": lambda r: {"pos": 'x"\n[y]', "cw": "ü\\"}.get(r["type"], "z"),
    }
    write_csv(Path("a.csv"), renamed(debits, **columns))
    marked = re.findall(r"^(\w+) = .*# CHECK", init("a.csv"), re.MULTILINE)
    assert {"client_id", "timestamp", "amount", "positive", "date_format", "type"} <= {*marked}
    assert sorted(row[2] for row in drafted_rows()) == sorted(row["amount"] for row in debits)


def test_row_numbers_that_restart_in_each_file_are_not_taken_for_ids():
    for month in (1, 2, 3):
        rows = [row | {"id": number} for number, row in enumerate(in_month(ROWS, month))]
        write_csv(Path(f"in/{month}.csv"), rows)
    assert 'transaction_id = ""  # CHECK' in init("in/*.csv")


def test_init_keeps_settings_that_are_there_and_names_a_wrong_encoding():
    write_csv(Path("a.csv"), changed(ROWS, note=lambda _: "€"), encoding="cp1252")
    assert "--encoding" in command("init", "a.csv")[0]
    assert 'encoding = "cp1252"' in (text := init("a.csv", "--encoding", "cp1252"))
    output, code = command("init", "a.csv")
    assert code and "already there" in output
    assert Path("banksom.toml").read_text(encoding="utf-8") == text


def test_check_shows_what_a_run_would_see():
    rows = [row for row in make_rows(20, 4, 20) if f"{row['timestamp']:%m-%d}" != "03-16"]
    rows = in_month(rows, 1, 3, 4)
    rows[-1] |= {"balance": 1}
    rows[0] |= {"type": "lottery", "amount": 123456, "client_id": "K99"}
    write_csv(Path("a.csv"), rows)
    output, code = command("check", "a.csv")
    assert code == 1, "a whole month is missing"
    for line in [
        r"2025-01 +400 +21 ",
        r"2025-02 +0 +0 +the whole month is missing",
        r"2025-03 .* 16, 29-31",
        r"2025-04 +400 +20 +1 ",
        rf"cw +{sum(row['type'] == 'cw' for row in rows)} +0 ",
        r"lottery +1\n",
        r"124 of 125 features(?s:.*)Quality_Banking",
        r"A run would stop. .* no rows for .*2025-02",
    ]:
        assert re.search(line, output), line
    assert "K99" not in output
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_check_fails_on_a_bad_delivery():
    write_csv(Path("a.csv"), ROWS * 2)
    output, code = command("check", "a.csv")
    assert code and "delivered twice" in output


def test_check_fails_on_a_client_table_that_matches_nobody():
    write_csv(Path("in/a.csv"), ROWS)
    write_csv(Path("in/people.csv"), [{"client_id": 7, "quality_banking": 1}])
    init("in")
    output, code = command("check")
    assert code and re.search("people.csv .* leading zeros", output)


def test_neither_command_loads_prefect():
    write_csv(Path("a.csv"), ROWS)
    env = command_environment() | {"PYTHONPROFILEIMPORTTIME": "1"}
    for arguments in (["init", "a.csv"], ["check"]):
        imported = banksom(*arguments, env=env).stderr
        assert "duckdb" in imported and not re.search(r"\| +prefect", imported)


def follow_the_manual(text):
    """Add the rules of docs/your-data.md to a draft."""
    page = (CHECKOUT / "docs/your-data.md").read_text()
    rules = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)[1]
    Path("banksom.toml").write_text(f"{text}\n{rules}", encoding="utf-8")


def test_berka(public_data):
    text = init(public_data / "berka")
    assert re.search(r'trans.asc"\]  # CHECK: left out.*loan.asc, trans_cut_off.asc', text)
    follow_the_manual(text)
    output, code = command("check")
    assert code == 0 and re.search(r"\n +3 +3 +2,000( +\d+){4} +742 ", output)
    assert re.search(r"\n +12 +12 +2,000 +0 ", output)


def test_berka_sample(public_data):
    follow_the_manual(init(public_data / "berka_sample"))
    output, code = command("check")
    assert code == 0
    assert re.search(r"\n +12 +12 +2,000 +0 +6 +13 +27 +49 ", output)
    assert re.search(r"\n +12 +10 +2,000( +\d+){4} +57 ", output)


def test_anz(public_data):
    source = tomllib.loads(init(public_data / "anz/anz.xlsx"))["source"]
    assert source["direction"] == {"column": "movement", "credit": ["credit"], "debit": ["debit"]}
    assert '\n# when = {status = ["authorized"]}' in Path("banksom.toml").read_text()
    output, code = command("check")
    assert code == 0
    assert "12,043 used" in output and "2018-08-16" in output
    assert re.search(r"pos +7,717 +0 ", output)
