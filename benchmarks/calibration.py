"""Print the simulated bank beside the thesis's real one, and how hard its personas are to find.

python benchmarks/calibration.py [--clients N] [--seed N] [--overlap X]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from banksom.simulation import simulate
from banksom.simulation.personas import OVERLAP

MONTHS = 12
# Median, mean and percentage of zeros over 3 months: Enslin 2018, appendices D and F. None where
# the figure is illegible.
THESIS = {
    "Val_Ct_Tran": (36703, 53683, 0),
    "Val_Dt_Tran": (None, 53075, 0),
    "Num_Dt_Tran": (89, 104.1, 0),
    "Num_USSD": (0, 4.62, 58.2),
    "Num_App": (0, 13.3, 54.2),
    "Num_INET": (0, 1.15, 80.4),
    "Num_DO": (8, 10.5, 17.3),
    "Num_SO": (0, 1.19, 75.4),
    "Num_CW": (14, 16.1, 1.6),
    "Num_POS": (27, 36.8, 2.7),
    "Num_CNP": (0, 0.569, 94.4),
    "Num_Branch": (0, 0.188, 89.9),
    "Num_Elec": (0, 1.54, 67.0),
    "Num_Air": (16, 23.7, 18.3),
    "Val_USSD": (0, 2525, 58.2),
    "Val_App": (0, 10806, 54.2),
    "Val_DO": (2780, 6729, 17.3),
    "Val_CW": (9876, 13014, 1.6),
    "Val_POS": (7036, 10817, 2.7),
    "Val_Air": (386, 668, 18.3),
    "Val_Other": (784, 3343, 27.0),
    "Num_USSD_Months": (0, 0.260, 58.2),
    "CW_Util": (0.275, 0.313, 1.6),
    "CSWEEP_P90_NumPerc": (0.04, 0.106, 46.5),
    "CSWEEP_P70_NumPerc": (0.194, 0.251, 22.2),
    "InsufFunds": (0, 0.463, 77.4),
    "Naedo": (3, 4.58, 36.2),
    "DO_InsufFunds": (0, 0.899, 72.2),
    "DO_Dispute": (0, 0.789, 79.8),
    "Num_Loan": (0, None, 83.9),
    "Quality_Banking": (1, 0.913, 8.7),
    "Ave_Days_Above_100": (None, 0.607, 0.2),
    "Ave_Days_Above_1000": (0.261, 0.340, 2.5),
    "Ave_Days_Above_10000": (0, 0.0583, 62.3),
    "Avg_Dep_Bal": (984, 3518, 0),
    "Dep_Bal_Spend_Ratio": (0.990, 0.961, 0),
    "AVG_TTSB90": (12, 13.4, 0),
    "AVG_TTSB50": (4, 5.17, 0),
    "Ratio_Out_Above_1k": (0.108, 0.130, 4.7),
    "Ratio_In_Above_1k": (0.25, 0.305, 13.0),
    "Ratio_In_Above_10k": (0, 0.0842, 59.3),
}


def run_thesis_recipe(bank, workspace):
    with bank.config.open("a") as config:
        config.write('[model]\nrecipe = "thesis"\n')
    command = ["run", "--config", bank.config, "--workspace", workspace]
    subprocess.run([sys.executable, "-m", "banksom", *command], check=True, stdout=sys.stderr)
    return workspace / "results" / str(bank.months[-1])


def read(path):
    return pd.read_parquet(path).set_index("client_id").sort_index()


def number(value):
    if value is None:
        return "?"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_distributions(features):
    print("| Feature, 3 months | Median | Thesis | Mean | Thesis | % zero | Thesis |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, published in THESIS.items():
        column = features[f"{name}_L3M"]
        measured = (column.median(), column.mean(), round(100 * (column == 0).mean(), 1))
        cells = [number(value) for pair in zip(measured, published, strict=True) for value in pair]
        print(f"| {name} | {' | '.join(cells)} |")


def print_difficulty(bank, results, clients):
    features, fits = read(results / "features_l12m.parquet"), read(results / "fit_labels.parquet")
    truth = pd.read_csv(bank.personas, index_col="client_id")["persona"][features.index]
    points = np.where(features.max() <= 1, np.sqrt(features), np.log1p(features))
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    taught = cross_val_predict(classifier, points, truth)
    pairs = pd.read_csv(results / "stability.csv")
    same_horizon = pairs["a"].str.split("_").str[0] == pairs["b"].str.split("_").str[0]
    agreement = pairs["adjusted_rand"].groupby(same_horizon).mean()
    measures = {
        "Rows a client-month": bank.rows / clients / MONTHS,
        "Share of clients eligible": len(features) / clients,
        "Adjusted Rand: logistic regression against the personas (12 months, 5 folds)": (
            adjusted_rand_score(truth, taught)
        ),
        "Adjusted Rand: thesis recipe against the personas (mean of nine fits)": np.mean(
            [adjusted_rand_score(truth, fits[fit]) for fit in fits]
        ),
        "Adjusted Rand: thesis recipe between samples": agreement[True],
        "Adjusted Rand: thesis recipe between horizons": agreement[False],
    }
    print("\n| Measure | Value |\n|---|--:|")
    for name, value in measures.items():
        print(f"| {name} | {value:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--overlap", type=float, default=OVERLAP)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        bank = simulate(
            folder / "bank", options.clients, MONTHS, options.seed, overlap=options.overlap
        )
        results = run_thesis_recipe(bank, folder / "workspace")
        print_distributions(read(results / "features_l3m.parquet"))
        print_difficulty(bank, results, options.clients)


if __name__ == "__main__":
    main()
