"""The months that each client has passed. A client has the same row in every month's partials."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from banksom.features.partials import Partials
from banksom.ledger.money import digits, digits_of
from banksom.months import Month
from banksom.settings.features import Eligibility

COUNTS = ("count_rows", "count_credit", "count_debit")
NOT_YET_A_CLIENT = -1
"""Below any rule's limits."""


class Activity:
    """One bucket's window, as arrays of months x clients."""

    def __init__(self, partials: Partials, bucket: int, window: list[Month]) -> None:
        months = [month for month in window if month in partials.folders]
        self.as_of, self.indices = window[-1], np.array([month.index for month in months], np.int32)
        self.clients = partials.read(months[-1], bucket, ["client_id", "first_month"])
        self.inflows = np.full((len(months), len(self.clients)), NOT_YET_A_CLIENT, np.int64)
        counts = np.full((len(COUNTS), *self.inflows.shape), NOT_YET_A_CLIENT, np.int32)
        for number, month in enumerate(months):
            table = partials.read(month, bucket, ["value_credit", *COUNTS])
            self.inflows[number, : len(table)] = digits(table["value_credit"])
            counts[:, number, : len(table)] = [table[name].to_numpy() for name in COUNTS]
        rows, credits, self.debits = counts
        self.is_active, self.has_payment = rows > 0, credits + self.debits > 0

    def under(self, rule: Eligibility) -> pa.Table:
        """What sql/features/statuses.sql judges, for each client with a row in the window."""
        has_inflow = self.inflows >= digits_of(rule.min_inflow)
        is_good = has_inflow & (self.debits >= rule.min_debits)
        judged = self.indices > self.as_of.index - rule.months
        columns = {
            "client_id": self.clients["client_id"],
            "min_months": np.full(len(self.clients), rule.months_to_pass),
            "asks_nothing": np.full(len(self.clients), not (rule.min_inflow or rule.min_debits)),
            "months_active": self.is_active[judged].sum(axis=0),
            "months_with_inflow": (self.is_active & has_inflow)[judged].sum(axis=0),
            "good_months": is_good[judged].sum(axis=0),
            "first_month": self.clients["first_month"],
            "first_good_month": _first(self.indices, is_good),
            "last_payment_month": _first(self.indices[::-1], self.has_payment[::-1]),
        }
        return pa.table(columns).filter(self.is_active.any(axis=0))


def _first(indices: NDArray[np.int32], holds: NDArray[np.bool_]) -> pa.Array:
    """For each client, the first of these months in which it holds, or else null."""
    return pa.array(indices[holds.argmax(axis=0)], mask=~holds.any(axis=0))
