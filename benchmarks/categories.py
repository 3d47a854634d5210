"""How well plain k-means finds the personas of the bank of cards, with and without categories.

python benchmarks/categories.py [--clients N] [--seeds 1 2 3]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from banksom.simulation import PERSONAS, simulate


def scores(bank):
    rows = pd.read_parquet(bank.folder / "transactions", read_dictionary=["client_id", "category"])
    rows = rows.astype({"amount": float, "balance": float})
    debits, credits = rows[rows["amount"] < 0], rows[rows["amount"] > 0]
    tickets = debits.groupby(["client_id", "category"])["amount"]
    counts, values = tickets.size().unstack(fill_value=0), tickets.sum().unstack(fill_value=0)
    others = pd.concat(
        [
            debits.groupby("client_id")["amount"].agg(["size", "sum", "median", "std"]),
            credits.groupby("client_id")["amount"].agg(["size", "sum", "median", "std"]),
            rows.groupby("client_id")["balance"].agg(["mean", "median", "std"]),
        ],
        axis=1,
        ignore_index=True,
    )
    tables = {
        "Category shares of payments": np.sqrt(counts.div(counts.sum(axis=1), axis=0)),
        "Category shares of value": np.sqrt(values.div(values.sum(axis=1), axis=0)),
        "Debits, credits and balances alone": np.log1p(others.abs()).fillna(0),
    }
    truth = pd.read_csv(bank.personas, index_col="client_id")["persona"]
    kmeans = KMeans(len(PERSONAS), n_init=10, random_state=0)
    return {
        name: adjusted_rand_score(truth[table.index], kmeans.fit_predict(scale(table)))
        for name, table in tables.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=3000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = {
            f"seed {seed}": scores(
                simulate(Path(folder), options.clients, 12, seed, cards_only=True)
            )
            for seed in options.seeds
        }
    print(pd.DataFrame(results).round(2))


if __name__ == "__main__":
    main()
