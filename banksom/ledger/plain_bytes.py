"""The characters of a plain id. Compiled, since every byte of every id is looked at."""

import numpy as np
from numpy.typing import NDArray

from banksom.cluster.kernel import kernel

DASH, SLASH, COLON, UNDERSCORE, CAPITAL_A, CAPITAL_Z, SMALL_A, SMALL_Z = b"-/:_AZaz"


@kernel
def are_plain_bytes(text: NDArray[np.uint8]) -> bool:
    """Letters, digits and -_/: alone. Without a branch, the processor takes many at once."""
    are_plain = True
    for place in range(len(text)):
        byte = text[place]
        are_plain &= (
            ((byte >= SLASH) & (byte <= COLON))  # with the digits between them
            | ((byte >= CAPITAL_A) & (byte <= CAPITAL_Z))
            | ((byte >= SMALL_A) & (byte <= SMALL_Z))
            | (byte == DASH)
            | (byte == UNDERSCORE)
        )
    return are_plain
