"""Train one peer, in the peers' environment: train.py NAME FOLDER ROWS COLS EPOCHS START END.

It reads data.bin and start.bin from FOLDER, and writes codes.bin and seconds.txt. Each function
sets its peer up, and returns one function that trains it and one that gives its codes. Only
training is timed. Private names are used where a peer has no other way to take a start or radii.
"""

import sys
import time
from pathlib import Path

import numpy as np


def fastersom(X, codes, rows, cols, epochs, start, end):
    from fastersom import SOM

    som = SOM(rows, cols, epochs, start, end, init=codes, device="cpu")
    X = X.astype(np.float32)
    return lambda: som.fit(X), lambda: som.weights_


def python_som(X, codes, rows, cols, epochs, start, end):
    from python_som import SOM

    som = SOM(
        rows,
        cols,
        X.shape[1],
        neighborhood_radius=start,
        neighborhood_radius_decay=lambda _, epoch, count: start - (start - end) * epoch / count,
    )
    som._weights = codes.reshape(rows, cols, -1)
    return lambda: som._train_batch(X, epochs, verbose=False), som.get_weights


def intrasom(X, codes, rows, cols, epochs, start, end):
    from intrasom import SOMFactory
    from scipy.spatial.distance import cdist

    som = SOMFactory.build(X, (cols, rows), mapshape="planar", normalization=None, faster=True)
    # It counts steps between hexagons, which would make the same radius a narrower neighbourhood.
    positions = som.codebook.generate_hex_lattice(cols, rows)
    som._distance_matrix = cdist(positions, positions, "sqeuclidean")
    som.codebook.matrix = mirrored(codes, cols)
    som.history_plot = som.bootstrap = False
    last = start - (start - end) * (epochs - 1) / epochs
    return lambda: som._batchtrain(epochs, start, last, -1, False), lambda: som.codebook.matrix


def somoclu(X, codes, rows, cols, epochs, start, end):
    from somoclu import Somoclu

    first = mirrored(codes, cols).astype(np.float32)
    som = Somoclu(cols, rows, first, gridtype="hexagonal", compactsupport=False, std_coeff=1)
    X = X.astype(np.float32)
    last = start - (start - end) * (epochs - 1) / epochs
    return lambda: som.train(X, epochs, start, last), lambda: som.codebook


def minisom(X, codes, rows, cols, epochs, start, end):
    from minisom import MiniSom

    som = MiniSom(cols, rows, X.shape[1], start, 1, lambda *_: 1, topology="hexagonal")
    som._sigma_decay_function = lambda _, epoch, count: start - (start - end) * epoch / count
    som._weights = mirrored(codes, cols).reshape(rows, cols, -1).swapaxes(0, 1).copy()
    return lambda: som.train_batch_offline(X, epochs), som.get_weights


def mirrored(codes, cols):
    """For a peer that shifts the other half of the rows, which is the mirror image of our grid."""
    return codes.reshape(-1, cols, codes.shape[1])[:, ::-1].reshape(codes.shape)


PEERS = {
    "fastersom": fastersom,
    "python-som": python_som,
    "intrasom": intrasom,
    "somoclu": somoclu,
    "MiniSom": minisom,
}

if __name__ == "__main__":
    name, folder = sys.argv[1], Path(sys.argv[2])
    rows, cols, epochs = map(int, sys.argv[3:6])
    codes = np.fromfile(folder / "start.bin").reshape(rows * cols, -1)
    X = np.fromfile(folder / "data.bin").reshape(-1, codes.shape[1])
    train, result = PEERS[name](X, codes, rows, cols, epochs, *map(float, sys.argv[6:8]))
    began = time.perf_counter()
    train()
    (folder / "seconds.txt").write_text(str(time.perf_counter() - began))
    np.asarray(result(), np.float64).tofile(folder / "codes.bin")
