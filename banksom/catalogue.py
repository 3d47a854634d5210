"""The transaction types and the 120 features: what each measures, in what unit, from what input."""

import re
from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

CHANNELS = {
    "USSD": "USSD phone menus",
    "App": "the banking app",
    "INET": "internet banking",
    "DO": "debit orders",
    "SO": "stop orders",
    "CW": "cash withdrawals",
    "POS": "card payments in shops",
    "CNP": "online card payments",
    "Branch": "branch transactions",
    "Elec": "electricity purchases",
    "Air": "airtime purchases",
}
FLOW_TYPES = (*(channel.lower() for channel in CHANNELS), "naedo", "loan", "other")
NON_FLOW_TYPES = ("fee", "interest", "own_transfer")
EVENT_TYPES = ("insuf_funds", "do_insuf_funds", "do_dispute")
TYPES = FLOW_TYPES + NON_FLOW_TYPES + EVENT_TYPES

Unit = Literal["money", "count", "days", "ratio", "share", "flag"]
"""A share lies between 0 and 1; a ratio has no upper bound."""

Input = Literal["credits", "type", "balance", "quality_banking"]
"""What an extract may lack."""


@dataclass(frozen=True)
class Feature:
    name: str
    unit: Unit
    words: str
    needs: tuple[Input, ...] = ()
    channel: str | None = None
    threshold: int | None = None

    def column(self, horizon: int) -> str:
        return f"{self.name}_L{horizon}M"

    def describe(self, money_scale: float = 1) -> str:
        return self.words.format(threshold=f"{(self.threshold or 0) * money_scale:,.10g}")


def _channel_features(code: str, channel: str) -> list[Feature]:
    is_service = code in ("USSD", "App", "INET")
    number = f"Payments through {channel}" if is_service else f"Number of {channel}"
    months = f"Share of months {'using' if is_service else 'with'} {channel}"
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


_ALL = [
    Feature("Val_Ct_Tran", "money", "Money in", ("credits",)),
    Feature("Num_Ct_Tran", "count", "Number of incoming payments", ("credits",)),
    Feature("Ave_Ct", "money", "Money in per active month", ("credits",)),
    Feature("Val_Dt_Tran", "money", "Money out"),
    Feature("Num_Dt_Tran", "count", "Number of outgoing payments"),
    Feature("Ave_Dt", "money", "Money out per active month"),
    *(feature for item in CHANNELS.items() for feature in _channel_features(*item)),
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
FEATURES = {feature.name: feature for feature in _ALL}


def available_features(inputs: Set[str]) -> list[Feature]:
    return [feature for feature in FEATURES.values() if inputs >= set(feature.needs)]


def feature_name(column: str) -> str:
    """`Val_CW_L3M` gives `Val_CW`."""
    return re.sub(r"_L\d+M$", "", column)
