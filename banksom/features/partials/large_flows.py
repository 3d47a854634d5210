"""Counting each client's credits and debits above thresholds."""

import numpy as np

from banksom.arrays import Counts, Ints
from banksom.cluster.kernel import kernel
from banksom.features.partials.movements import DIRECTIONS, Movements, Rows

# In rising order, and in units of features.money_scale.
FLOWS = {"1k": 1_000, "5k": 5_000, "10k": 10_000, "20k": 20_000}


def flows_above(movements: Movements, money_scale: int) -> dict[str, Counts]:
    counts = np.zeros((DIRECTIONS, len(FLOWS), len(movements.client_ids)), np.int32)
    levels = np.array([level * money_scale for level in FLOWS.values()], np.int64)
    _count_flows(movements.rows, movements.client_bounds, levels, counts)
    debits, _, credits = counts
    return {
        f"{side}_above_{name}": own
        for side, of_side in (("credits", credits), ("debits", debits))
        for name, own in zip(FLOWS, of_side, strict=True)
    }


@kernel
def _count_flows(rows: Rows, bounds: Ints, levels: Ints, counts: Counts) -> None:
    for client in range(len(bounds) - 1):
        for position in range(bounds[client], bounds[client + 1]):
            size = abs(rows[position]["amount"])
            if size > levels[0]:
                for number, level in enumerate(levels):
                    counts[rows[position]["kind"] % DIRECTIONS, number, client] += size > level
