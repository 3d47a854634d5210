"""Principal component analysis (PCA), from a covariance matrix that the caller may weight."""

import numpy as np

from banksom.arrays import Floats


def pca(covariance: Floats) -> tuple[Floats, Floats]:
    """The components' variances, the largest first, and their axes as columns."""
    variances, axes = np.linalg.eigh(np.atleast_2d(covariance))
    # LAPACK builds differ in the signs that they give.
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
    return variances[::-1].clip(0), axes[:, ::-1]
