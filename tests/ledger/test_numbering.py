"""Account numbers, against pandas and against the rows that were written."""

import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from banksom.ledger import writing
from banksom.ledger.money import money
from banksom.ledger.numbering import Accounts
from banksom.ledger.storage import ID_COLUMNS, accounts_file
from tests.ledger.bank import as_tuples, load, make_rows, read_back, write_csv


def number(clients, accounts, amounts, batch_rows):
    balances = pa.array(amounts * 20_000, mask=amounts % 3 == 0).view(pa.decimal64(18, 4))
    columns = [
        pa.array(clients),
        pa.array(accounts, pa.string()),
        money(amounts * 10_000),
        balances,
    ]
    rows = pa.record_batch(columns, [*ID_COLUMNS, "amount", "balance"])
    found = Accounts([*ID_COLUMNS])
    numbers = [found.number(rows[i : i + batch_rows]) for i in range(0, len(rows), batch_rows)]
    return np.concatenate(numbers).tolist(), found.table().to_pandas()


@pytest.mark.parametrize("batch_rows", [1, 3, 100])
def test_an_account_is_the_pair_of_ids_and_has_the_totals_of_its_rows(batch_rows):
    pairs = [("ab", "c"), ("a", "bc"), ("ab", None), ("ab", "c"), ("é" * 500, "c"), ("ab", None)]
    numbers, table = number(*zip(*pairs, strict=True), np.array([-7, 2, 3, 5, 1, -9]), batch_rows)
    assert numbers == [0, 1, 2, 0, 3, 2]
    assert table.fillna("none").to_numpy().tolist() == [
        [0, "ab", "c", 2, 7, 14, 12],
        [1, "a", "bc", 1, 2, 4, 2],
        [2, "ab", "none", 2, 9, 0, 12],
        [3, "é" * 500, "c", 1, 1, 2, 1],
    ]


def test_accounts_that_share_a_hash_stay_apart():
    """Among 300,000, about ten pairs have the same 32 bits."""
    generator = np.random.default_rng(0)
    ids = generator.integers(10**11, 10**12, 300_000).astype(str)
    clients = generator.permutation(np.tile(ids, 2))
    numbers, table = number(clients, ["A"] * len(clients), np.ones(len(clients), int), 50_000)
    assert (table["client_id"].to_numpy()[numbers] == clients).all()
    assert len(table) == len(set(ids))
    assert numbers != pd.factorize(clients)[0].tolist()  # those of a second try come later


def test_accounts_that_outgrow_the_memory_are_listed_again(tmp_path, monkeypatch):
    rows = make_rows(clients=50, months=1, rows_a_month=60)
    file = write_csv(tmp_path / "all.csv", random.Random(0).sample(rows, len(rows)))
    monkeypatch.setattr(writing, "ROWS_AT_ONCE_PER_GB", 250)
    monkeypatch.setattr(writing, "ACCOUNTS_SHARE_OF_MEMORY", 0)
    ledger = load(tmp_path, file)
    (stored,) = ledger.files(ledger.months[0])
    assert pq.read_table(accounts_file(stored))["account_number"].to_pylist() == [*range(150)]
    assert read_back(ledger) == as_tuples(rows)
