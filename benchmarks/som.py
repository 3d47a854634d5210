"""Time the batch map against bare float32 products and, with --peers, against other programs.

Run `python benchmarks/som.py --peers` on a quiet machine. The first run installs the peers: see
peer_environments.py.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peer_environments
from threadpoolctl import threadpool_limits

from banksom.cluster import SOM
from banksom.cluster.nearest import nearest
from banksom.settings.resources import usable_cores

ROWS, COLS, EPOCHS = 159, 9, 50
CASES = [("clients", 41), ("gaussian", 41), ("uniform", 41), ("clients", 6), ("gaussian", 6)]
START_RADIUS = 58  # kohonen's default for this grid, in a whole number for somoclu
SCRIPTS = Path(__file__).absolute().parent / "peers"


class Peer(NamedTuple):
    name: str
    epochs: int
    topology: str = "hexagonal"
    decay: str = "linear"
    share_of_rows: float = 1


PEERS = [
    Peer("fastersom", EPOCHS, "rectangular", "exponential"),
    Peer("python-som", EPOCHS, "rectangular"),
    Peer("intrasom", 10),
    Peer("kohonen", 3),
    Peer("somoclu", 2),
    Peer("MiniSom", 2, share_of_rows=0.05),
]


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


def train_peer(peer, X, start, radius, threads):
    """The peer's seconds and codes."""
    if peer.name == "kohonen":
        program = [peer_environments.rscript(), SCRIPTS / "train.R"]
    else:
        program = [peer_environments.python(), SCRIPTS / "train.py"]
    limits = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "MKL")}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        X.tofile(folder / "data.bin")
        start.tofile(folder / "start.bin")
        numbers = map(str, (ROWS, COLS, peer.epochs, *radius, threads))
        done = subprocess.run(
            [*program, peer.name, folder, *numbers],
            env=os.environ | limits,
            cwd=folder,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{peer.name} failed:\n{done.stderr}")
        codes = np.fromfile(folder / "codes.bin").reshape(start.shape)
        return float((folder / "seconds.txt").read_text()), codes


def against_peers(n, threads):
    print(
        "\nEach peer beside banksom on the same `clients` rows, start, lattice, radii and epochs."
        f"\nSlow peers run fewer than {EPOCHS} epochs, and MiniSom fewer rows; so does banksom on"
        " their lines.\nTimes are seconds an epoch. Errors are mean distances to the best unit.\n"
    )
    titles = ["rows", "epochs", "peer s", "banksom s", "speed-up", "peer error", "our error"]
    print(f"{'peer':<11}{'lattice':<12}" + "".join(f"{title:>11}" for title in titles))
    data = make_data("clients", n, 41)
    start = data[np.random.default_rng(0).choice(n, ROWS * COLS, replace=False)]
    for peer in PEERS:
        X = data[: round(n * peer.share_of_rows)]
        radius = (START_RADIUS, START_RADIUS / EPOCHS if peer.decay == "exponential" else 0)
        theirs, codes = train_peer(peer, X, start, radius, threads)
        som = SOM(ROWS, COLS, peer.epochs, n_threads=threads, init=start, radius=radius)
        som.set_params(topology=peer.topology, decay=peer.decay)
        ours = seconds(lambda som=som, X=X: som.fit(X))
        errors = [np.sqrt(nearest(X, c)[1]).mean(dtype=float) for c in (codes, som.codebook_)]
        print(
            f"{peer.name:<11}{peer.topology:<12}{len(X):>11,}{peer.epochs:>11}"
            f"{theirs / peer.epochs:>11.3f}{ours / peer.epochs:>11.3f}{theirs / ours:>11.1f}"
            f"{errors[0]:>11.5f}{errors[1]:>11.5f}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=173_517)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--peers", action="store_true", help="install and run the other programs")
    options = parser.parse_args()
    if options.peers:
        peer_environments.python()
        peer_environments.rscript()
    SOM(ROWS, COLS, epochs=2).fit(make_data("clients", 10_000, 41))  # compile before timing
    against_products(options.rows, options.threads)
    if options.peers:
        against_peers(options.rows, options.threads)


if __name__ == "__main__":
    main()
