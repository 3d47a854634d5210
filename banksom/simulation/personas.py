"""The five personas (Enslin 2018, section 6.6), as tendencies on latent traits."""

import numpy as np
from numpy.typing import NDArray

PERSONAS = ("prepaid", "digital", "mixed", "traditional", "cash")
SHARES = (0.22, 0.20, 0.22, 0.20, 0.16)
OVERLAP = 0.47
"""Leaves a classifier that is taught the personas an adjusted Rand of about 0.8."""

# The first five numbers are the personas' means, in standard deviations within a persona. The last
# two are loadings on wealth and busyness, which tie traits together whatever the persona.
# fmt: off
_TRAITS = {
    #           prepaid digital mixed  trad.  cash   wealth busy
    "income":   (-0.8,   1.2,   0.0,   0.5,  -0.8,   0.80,  0.30),
    "credits":  (-0.6,   1.1,   0.1,   0.0,  -0.5,   0.25,  0.70),
    "ussd":     ( 1.4,  -1.0,  -0.1,   0.6,  -0.9,  -0.15,  0.40),
    "app":      (-0.7,   1.8,   0.9,  -1.0,  -0.6,   0.40,  0.40),
    "inet":     (-0.4,   1.2,   0.0,   0.1,  -0.3,   0.55,  0.15),
    "cnp":      (-0.4,   1.3,   0.1,  -0.3,  -0.4,   0.40,  0.25),
    "cw":       ( 0.1,  -0.4,  -0.4,   0.3,   0.2,   0.20,  0.60),
    "cash_size":( 0.1,  -0.5,  -0.5,   0.0,   1.0,  -0.15, -0.15),
    "pos":      (-0.3,   1.1,   0.3,   0.0,  -1.0,   0.45,  0.70),
    "branch":   ( 0.0,  -0.1,  -0.1,   0.2,   0.2,   0.40,  0.00),
    "elec":     ( 1.3,   0.1,  -0.1,   0.0,  -1.3,   0.15,  0.45),
    "air":      ( 0.7,   0.0,   0.6,   0.5,  -2.0,   0.00,  0.60),
    "other":    (-0.2,   0.3,   0.0,   0.2,  -0.3,   0.40,  0.25),
    "orders":   (-1.3,   0.3,   0.3,   1.4,  -0.4,   0.55,  0.15),
    "stops":    (-0.2,   0.3,   0.0,   0.2,  -0.3,   0.40,  0.15),
    "loan":     (-0.5,   0.0,   0.3,   0.6,  -0.3,   0.15,  0.15),
    "strain":   (-0.3,  -0.2,   1.3,   0.1,  -0.3,  -0.40,  0.25),
    "dispute":  (-0.5,  -0.2,   0.2,   1.0,  -0.3,  -0.15,  0.15),
    "thrift":   (-0.3,   0.5,  -0.3,   0.2,   0.0,   0.70, -0.35),
    "quality":  (-0.4,   0.3,   0.0,   1.0,  -0.6,   0.55,  0.15),
    "age":      (-0.1,  -0.6,  -0.3,   1.0,   0.3,   0.35, -0.25),
}
# fmt: on
_TABLE = np.array(list(_TRAITS.values()))
_MEANS = _TABLE[:, :5].T - np.array(SHARES) @ _TABLE[:, :5].T
_LOADINGS = _TABLE[:, 5:].T

Traits = dict[str, NDArray[np.float64]]


def draw_traits(personas: NDArray[np.int8], overlap: float, rng: np.random.Generator) -> Traits:
    """Each trait has mean 0 and variance 1 over a bank with the default shares, at any overlap."""
    common = rng.standard_normal((len(personas), len(_LOADINGS)))
    own = rng.standard_normal((len(personas), len(_TRAITS)))
    personal = own * np.sqrt(1 - (_LOADINGS**2).sum(axis=0))
    for factor, loadings in zip(common.T, _LOADINGS, strict=True):
        personal += np.outer(factor, loadings)
    means = (1 - overlap) * _MEANS
    spread = np.sqrt(np.array(SHARES) @ means**2 + overlap**2)
    traits = (means[personas] + overlap * personal) / spread
    return dict(zip(_TRAITS, traits.T, strict=True))
