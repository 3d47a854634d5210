"""Time PAM and DIANA against R's cluster package, and TwoStep against its number of rows.

python benchmarks/methods.py [--skip-r]

Times are CPU seconds on one thread, from the rows to the labels, once the kernels are compiled.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from peer_environments import rscript
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from banksom.cluster import DIANA, PAM, TwoStep
from banksom.validity.agreement import agreement

K = 5
R_SCRIPT = Path(__file__).parent / "peers" / "medoids_and_diana.R"
R_CALLS = {
    "pam": ("pam, default", PAM),
    "pam_f_3": ("pam, FastPAM1", PAM),
    "pam_faster": ("pam, FasterPAM", PAM),
    "diana": ("diana", DIANA),
}


def blobs(n):
    return make_blobs(n, 10, centers=K, cluster_std=4, random_state=0)


def timed(estimator, X):
    estimator.fit(X[:2000:10])
    start = time.process_time()
    estimator.fit(X)
    return time.process_time() - start


def against_r(n):
    X, _ = blobs(n)
    with tempfile.TemporaryDirectory() as folder:
        rows, labels = Path(folder, "rows.csv"), Path(folder, "labels.csv")
        np.savetxt(rows, X, delimiter=",")
        output = subprocess.check_output([rscript(), R_SCRIPT, rows, str(K), labels], text=True)
        r_labels = pd.read_csv(labels)
    r_seconds = dict(line.split() for line in output.splitlines())
    print(f"{n:,} x 10, k = {K}\n")
    print(f"{'R call':<18}{'R s':>8}{'ours s':>8}{'R / ours':>10}{'adjusted Rand':>15}")
    for name, (title, method) in R_CALLS.items():
        estimator = method(K)
        theirs, ours = float(r_seconds[name]), timed(estimator, X)
        same = agreement(estimator.labels_, r_labels[name]).adjusted_rand
        print(f"{title:<18}{theirs:>8.2f}{ours:>8.2f}{theirs / ours:>10.1f}{same:>15.3f}")
    print()


def two_step_by_size(sizes):
    print("TwoStep, 10 continuous and 3 categorical columns\n")
    print(f"{'rows':>10}{'s':>8}{'µs a row':>10}{'against first':>15}{'k':>4}{'adjusted Rand':>15}")
    first = None
    for n in sizes:
        X, truth = blobs(n)
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(X)
        for place in range(10, 13):
            frame[place] = np.where(rng.random(n) < 0.7, truth, rng.integers(K, size=n))
        model = TwoStep(categorical=[10, 11, 12])
        seconds = timed(model, frame)
        first = first or seconds / n
        found = agreement(model.labels_, truth).adjusted_rand
        print(
            f"{n:>10,}{seconds:>8.2f}{1e6 * seconds / n:>10.1f}{seconds / n / first:>15.2f}"
            f"{model.n_clusters_:>4}{found:>15.3f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--skip-r", action="store_true", help="time only TwoStep")
    options = parser.parse_args()
    with threadpool_limits(1):
        if not options.skip_r:
            against_r(3000)
        two_step_by_size([100_000, 300_000, 1_000_000])


if __name__ == "__main__":
    main()
