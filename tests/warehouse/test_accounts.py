"""[source.accounts], against joins that pandas and plain Python make."""

from collections import Counter
from decimal import Decimal

import pandas as pd
import pytest

from banksom.errors import BanksomError
from banksom.ledger import ingest
from banksom.ledger.findings import limits
from banksom.ledger.gate import count_rows, measure_ledger
from banksom.months import Month
from banksom.settings import Settings, load_settings
from banksom.workspace import Workspace
from banksom.workspace.run import new_run
from tests.ledger.bank import (
    as_tuples,
    changed,
    make_rows,
    read_back,
    stored_frame,
    with_ids,
    write_csv,
)
from tests.support import compute_features

ROWS = with_ids(make_rows(clients=50))
ACCOUNTS = sorted({row["client_id"] for row in ROWS})
HOLDERS = [(account, f"K{account}") for account in ACCOUNTS]
# Three hold the first account, and one of them also holds the second.
JOINT = [*HOLDERS, (ACCOUNTS[0], "J"), (ACCOUNTS[0], f"K{ACCOUNTS[1]}")]
FEBRUARY = Month.parse("2025-02")


def load(folder, holders, rows=ROWS, **accounts):
    write_csv(folder / "a.csv", changed(rows, account_id=lambda r: r["client_id"], client_id=None))
    write_csv(folder / "holders.csv", [{"client_id": c, "account_id": a} for a, c in holders])
    source = {"files": [folder], "accounts": {"file": folder / "holders.csv", **accounts}}
    settings = Settings(source=source)
    return settings, ingest(settings, Workspace(folder / "workspace"))


def broken(folder, settings, ledger):
    table = measure_ledger(settings, ledger, FEBRUARY, folder)
    return {name for name, most in limits().items() if table[name].max() > most}


def test_each_holder_gets_the_rows_once_and_the_gate_passes(tmp_path):
    settings, ledger = load(tmp_path, [*JOINT, JOINT[0], ("", "no account")], ROWS + ROWS[:3])
    joined = [row | {"client_id": c} for row in ROWS for a, c in JOINT if a == row["client_id"]]
    assert read_back(ledger) == as_tuples(joined)
    assert not broken(tmp_path, settings, ledger)
    counted = count_rows(ledger, FEBRUARY)
    assert (counted["used"], counted["excluded"]) == (len(ROWS), {"repeated id": 3})


@pytest.mark.parametrize("balance", [lambda row: row["balance"], None])
def test_split_parts_are_equal_add_up_and_keep_the_balances_chained(tmp_path, balance):
    _, ledger = load(tmp_path, JOINT, changed(ROWS, balance=balance), joint="split")
    stored = pd.concat(stored_frame(ledger, month) for month in ledger.months)
    shared = stored[stored["account_id"] == ACCOUNTS[0]].sort_values("booked_at")
    whole = {row["timestamp"]: row for row in ROWS if row["client_id"] == ACCOUNTS[0]}
    for moment, parts in shared.groupby("booked_at"):
        for column in ("amount", "balance") if balance else ("amount",):
            assert len(parts) == 3 and sum(parts[column]) == whole[moment][column]
            assert max(abs(parts[column] - whole[moment][column] / 3)) < Decimal("0.0002")
    for _, own in shared.groupby("client_id") if balance else ():
        assert [*own["balance"].diff()][1:] == [*own["amount"]][1:]
    assert sum(stored["amount"]) == sum(row["amount"] for row in ROWS)


def test_accounts_without_a_holder_are_counted_and_many_stop_the_run(tmp_path):
    settings, ledger = load(tmp_path, HOLDERS[2:])
    assert not broken(tmp_path, settings, ledger)
    counted = count_rows(ledger, FEBRUARY)
    assert (counted["used"], counted["excluded"]) == (len(ROWS) - 24, {"no holder": 24})
    assert ledger.unheld[FEBRUARY].accounts == 2
    assert broken(tmp_path, *load(tmp_path, HOLDERS[3:])) == {"unheld_share"}
    with pytest.raises(BanksomError, match=r"1 account.* differ in leading zeros"):
        load(tmp_path, [("7", "K"), *HOLDERS[1:]])
    with pytest.raises(BanksomError, match="none of the transactions' accounts"):
        load(tmp_path, [(client, account) for account, client in HOLDERS])


def test_a_new_account_spares_the_old_months_and_a_new_holder_does_not(tmp_path):
    rows = [*ROWS, ROWS[-1] | {"client_id": "new", "transaction_id": "new"}]
    ledgers = [load(tmp_path, each, rows)[1] for each in (HOLDERS, [*HOLDERS, ("new", "K")], JOINT)]
    january, february = (
        [(each.parts[month].entry, each.checksum(month)) for each in ledgers]
        for month in (FEBRUARY - 1, FEBRUARY)
    )
    assert january[0] == january[1] and february[0][1] != february[1][1]
    assert january[1][1] != january[2][1]


def test_a_client_column_of_the_transactions_is_not_taken_for_the_account(tmp_path):
    rows = [{"customer": "1", "account_id": "2", "timestamp": "2025-02-01", "amount": -1}]
    write_csv(tmp_path / "holders.csv", [{"Account ID": n, "Customer": f"K{n}"} for n in "12"])
    source = {"files": write_csv(tmp_path / "a.csv", rows), "columns": {"client_id": "customer"}}
    settings = Settings(source=source | {"accounts": tmp_path / "holders.csv"})
    assert read_back(ingest(settings, Workspace(tmp_path / "workspace")))[0][0] == "K2"


def test_berka_by_client(public_data, tmp_path):
    berka = public_data / "berka"
    text = (berka / "banksom.toml").read_text().replace("trans.asc", str(berka / "trans.asc"))
    features = []
    for accounts in ("", f'\n[source.accounts]\nfile = "{berka / "disp.asc"}"'):
        (tmp_path / "banksom.toml").write_text(f"{text}\n[features]\nhorizons = [3]{accounts}")
        settings, workspace = load_settings(tmp_path / "banksom.toml"), Workspace(tmp_path / "w")
        with workspace.locked(), new_run(settings, workspace, Month.parse("1994-02")) as run:
            features.append(pd.read_parquet(compute_features(run)[1].files[3]))
    by_account, by_client = (each.set_index("client_id") for each in features)
    disp = pd.read_csv(berka / "disp.asc", sep=";", dtype=str)
    held = disp.set_index("client_id")["account_id"].loc[lambda own: own.isin(by_account.index)]
    assert Counter(Counter(held).values())[2] > 100
    expected = by_account.loc[held].set_axis(held.index)
    pd.testing.assert_frame_equal(by_client.sort_index(), expected.sort_index())
