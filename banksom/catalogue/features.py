"""The features: what each measures, in what unit, from what input."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from banksom.catalogue.categories import POOLED
from banksom.catalogue.channels import Channel

Unit = Literal["money", "count", "days", "ratio", "share", "flag", "number"]
"""A share lies between 0 and 1; a ratio has no upper bound."""

Input = Literal["credits", "type", "balance", "quality_banking"]
"""What an extract may lack."""

TENURE = "Months_As_Client"


@dataclass(frozen=True)
class Feature:
    name: str
    unit: Unit
    words: str
    needs: tuple[Input, ...] = ()
    channel: str | None = None
    threshold: int | None = None
    category: str | None = None
    """The words for the category that it measures."""
    is_own: bool = False
    """Defined by the bank, so it may be negative."""
    is_beyond_thesis: bool = False
    is_modelled: bool = True

    @property
    def counts_months(self) -> bool:
        """Whether it sums over the window's months, those before a client joined among them."""
        is_total = self.unit in ("money", "count") and not self.name.startswith(("Ave_", "Avg_"))
        is_of_months = self.name.endswith("_Months") or self.name.startswith("Time_Since_")
        return not self.is_own and (is_total or is_of_months)

    def describe(self, money_scale: float = 1) -> str:
        if self.threshold is None:
            return self.words
        return self.words.format(threshold=f"{self.threshold * money_scale:,.10g}")


def _channel_features(of: Channel) -> list[Feature]:
    code, channel = of.code, of.words
    number = f"Payments through {channel}" if of.is_service else f"Number of {channel}"
    months = f"Share of months {'using' if of.is_service else 'with'} {channel}"
    measures: list[tuple[str, Unit, str]] = [
        (f"Val_{code}", "money", f"Spent through {channel}"),
        (f"Num_{code}", "count", number),
        (f"Ave_{code}", "money", f"Spent through {channel} per month of use"),
        (f"Num_{code}_Months", "share", months),
        (f"Time_Since_{code}", "share", f"Share of the window since the last use of {channel}"),
        (f"{code}_Perc", "share", f"Share of spending through {channel}"),
        (f"{code}_NumPerc", "share", f"Share of payments through {channel}"),
    ]
    return [Feature(name, unit, words, ("type",), code) for name, unit, words in measures]


def _above(name: str, words: str, threshold: int, *needs: Input) -> Feature:
    return Feature(name, "share", words + " above {threshold}", needs, threshold=threshold)


_TOTALS = [
    Feature("Val_Ct_Tran", "money", "Money in", ("credits",)),
    Feature("Num_Ct_Tran", "count", "Number of incoming payments", ("credits",)),
    Feature("Ave_Ct", "money", "Money in per active month", ("credits",)),
    Feature("Val_Dt_Tran", "money", "Money out"),
    Feature("Num_Dt_Tran", "count", "Number of outgoing payments"),
    Feature("Ave_Dt", "money", "Money out per active month"),
]
_OTHERS = [
    Feature("Val_Other", "money", "Spending outside the named channels", ("type",)),
    Feature("Other_Perc", "share", "Share of spending outside the named channels", ("type",)),
    Feature("Ratio_CW_POS", "ratio", "Cash withdrawn for each unit paid by card", ("type",)),
    Feature(
        "CW_Util", "ratio", "Cash withdrawn for each unit of funds", ("type", "balance", "credits")
    ),
    *(
        Feature(
            f"CSWEEP_P{percent}_NumPerc",
            "share",
            f"Share of withdrawals that took {percent}% of the balance or more",
            ("type", "balance"),
        )
        for percent in (90, 80, 70)
    ),
    Feature("InsufFunds", "count", "Payments refused for lack of funds", ("type",)),
    Feature("DO_InsufFunds", "count", "Debit orders refused for lack of funds", ("type",)),
    Feature("DO_Dispute", "count", "Debit orders disputed", ("type",)),
    Feature("Naedo", "count", "Early debit orders (NAEDO)", ("type",)),
    Feature("Num_Loan", "count", "Loan transactions", ("type",)),
    Feature("Num_Loan_Months", "share", "Share of months with a loan transaction", ("type",)),
    Feature("Quality_Banking", "flag", "Marked as quality banking", ("quality_banking",)),
    *(
        _above(f"Ratio_Out_Above_{k}k", "Share of outgoing payments", k * 1000)
        for k in (1, 5, 10, 20)
    ),
    *(
        _above(f"Ratio_In_Above_{k}k", "Share of incoming payments", k * 1000, "credits")
        for k in (1, 5, 10, 20)
    ),
    *(
        _above(
            f"Ave_Days_Above_{limit}", "Share of days in credit with a balance", limit, "balance"
        )
        for limit in (10, 100, 500, 1000, 2500, 5000, 10000, 20000, 50000)
    ),
    Feature("Avg_Dep_Bal", "money", "Average balance when in credit", ("balance",)),
    Feature(
        "Dep_Bal_Spend_Ratio",
        "share",
        "Fall from a month's top balance to its lowest",
        ("balance",),
    ),
    *(
        Feature(
            f"AVG_TTSB{percent}",
            "days",
            f"Days to spend {percent}% of a month's top balance",
            ("balance",),
        )
        for percent in (90, 75, 50, 25)
    ),
]
_BEYOND_THESIS = [
    Feature("Days_Since_Last", "days", "Days since the last payment in or out"),
    # An account's age is no behaviour, and it would drift by one every month.
    Feature(TENURE, "number", "Months as a client", is_modelled=False),
    Feature("Income_Regularity", "share", "Regularity of money in", ("credits",)),
    Feature("Overdrawn_Perc", "share", "Share of days overdrawn", ("balance",)),
    Feature("Weekend_Perc", "share", "Share of spending on Saturdays and Sundays"),
]


def standard_features(channels: Mapping[str, Channel]) -> list[Feature]:
    return [
        *_TOTALS,
        *(feature for channel in channels.values() for feature in _channel_features(channel)),
        *_OTHERS,
        *(replace(feature, is_beyond_thesis=True) for feature in _BEYOND_THESIS),
    ]


def category_features(key: str, words: str) -> list[Feature]:
    """The pool changes its members from month to month, so no model can rest on it."""
    words = "other categories" if key == POOLED else words
    measures: list[tuple[str, Unit, str]] = [
        (f"Val_Cat_{key}", "money", f"Spent on {words}"),
        (f"Num_Cat_{key}", "count", f"Payments for {words}"),
        (f"Cat_{key}_Perc", "share", f"Share of spending on {words}"),
    ]
    return [Feature(*each, category=words, is_modelled=key != POOLED) for each in measures]


def category_of(name: str) -> str | None:
    """`Val_Cat_fuel` gives `fuel`."""
    found = re.fullmatch(r"(?:Val|Num)_Cat_(.+)|Cat_(.+)_Perc", name)
    return (found[1] or found[2]) if found else None
