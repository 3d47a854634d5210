"""Time the batch map against the bare float32 products that a search of all units needs.

python benchmarks/som.py
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from banksom.cluster import SOM
from banksom.settings.resources import usable_cores

ROWS, COLS, EPOCHS = 159, 9, 50
CASES = [("clients", 41), ("gaussian", 41), ("uniform", 41), ("clients", 6), ("gaussian", 6)]


def make_data(kind, n, width):
    """`clients`: five overlapping groups on a few factors, with noise and flags, in 0 to 1."""
    rng = np.random.default_rng(0)
    if kind == "gaussian":
        return rng.normal(size=(n, width))
    if kind == "uniform":
        return rng.random((n, width))
    factors = rng.normal(size=(5, 8))[rng.integers(5, size=n)] + rng.normal(size=(n, 8))
    loadings = rng.normal(size=(8, width)) * 0.7 ** np.arange(8)[:, None]
    X = factors @ loadings + rng.normal(size=(n, width))
    X[:, : width // 6] = X[:, : width // 6] > 0
    return (X - X.min(axis=0)) / np.ptp(X, axis=0)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bare_products(X, threads):
    """Seconds for one product of X and a codebook per epoch, at the block size that suits BLAS."""
    rows = X.astype(np.float32)
    codes = np.ascontiguousarray(rows[: ROWS * COLS].T)

    def multiply(part, block):
        out = np.empty((block, ROWS * COLS), np.float32)
        for start in range(0, len(part), block):
            piece = part[start : start + block]
            np.matmul(piece, codes, out=out[: len(piece)])

    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:

        def epoch(block):
            list(pool.map(multiply, np.array_split(rows, threads), [block] * threads))

        sizes = [64, 128, 256, 512, 1024, 4096] * 2
        block = min(sizes, key=lambda size: seconds(lambda: epoch(size)))
        return seconds(lambda: [epoch(block) for _ in range(EPOCHS)])


def against_products(n, threads):
    print(f"{n:,} rows, {ROWS} x {COLS} units, {EPOCHS} epochs, {threads} threads\n")
    print(f"{'data':<10}{'columns':>8}{'fit s':>8}{'products s':>12}{'ratio':>7}{'error':>9}")
    for kind, width in CASES:
        X = make_data(kind, n, width)
        som = SOM(ROWS, COLS, EPOCHS, n_threads=threads)
        fit, bare = seconds(lambda som=som, X=X: som.fit(X)), bare_products(X, threads)
        error = som.quantization_error(X)
        print(f"{kind:<10}{width:>8}{fit:>8.2f}{bare:>12.2f}{fit / bare:>7.2f}{error:>9.4f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=173_517)
    parser.add_argument("--threads", type=int, default=usable_cores())
    options = parser.parse_args()
    SOM(ROWS, COLS, epochs=2).fit(make_data("clients", 10_000, 41))  # compile before timing
    against_products(options.rows, options.threads)


if __name__ == "__main__":
    main()
