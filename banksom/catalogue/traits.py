"""The behaviours that a segment may be named after. None guesses at class, age or motive."""

from collections.abc import Mapping
from dataclasses import dataclass

from banksom.catalogue.channels import CHANNELS, Channel
from banksom.catalogue.features import Feature


@dataclass(frozen=True)
class Trait:
    feature: str
    topic: str
    """A name takes one trait of a topic."""
    high: str
    low: str | None = None
    first: str | None = None
    """Replaces `high` where the segment spends more through this channel than any other."""
    can_lead: bool = False
    """What clients pay by or for, which opens a name."""


def _channel(feature: str, high: str, low: str | None = None, first: str | None = None) -> Trait:
    return Trait(feature, feature, high, low, first, can_lead=True)


_CHANNELS = {
    "CW": _channel("CW_Perc", "more cash", "less cash", "cash-first"),
    "POS": _channel("POS_Perc", "card payers", "fewer card payments", "card-first"),
    "App": _channel("Num_App_Months", "app users", "less app use", "app-first"),
    "USSD": _channel("Num_USSD_Months", "USSD users", None, "USSD-first"),
    "INET": _channel("Num_INET_Months", "internet banking"),
    "CNP": _channel("Num_CNP_Months", "online shoppers"),
    "Branch": _channel("Num_Branch_Months", "branch users"),
    "DO": _channel("Num_DO", "debit-order payers", "few debit orders"),
    "SO": _channel("Num_SO", "stop-order payers", "few stop orders"),
    "Elec": _channel("Num_Elec", "prepaid electricity"),
    "Air": _channel("Num_Air", "airtime buyers", "little airtime"),
}
_OTHERS = (
    Trait("Num_Dt_Tran", "activity", "high activity", "low activity"),
    Trait("Val_Ct_Tran", "turnover", "high inflows", "low inflows"),
    Trait("Val_Dt_Tran", "turnover", "high spending", "low spending"),
    Trait("Num_Ct_Tran", "credits", "frequent credits", "few credits"),
    Trait("Avg_Dep_Bal", "balance", "high balances", "low balances"),
    Trait("AVG_TTSB50", "balance", "slow to spend", "quick to spend"),
    Trait("Ratio_Out_Above_1k", "payment size", "large payments", "small payments"),
    Trait("Ratio_Out_Above_10k", "payment size", "very large payments"),
    Trait("CSWEEP_P80_NumPerc", "sweeps", "withdrawing most of the balance"),
    Trait("InsufFunds", "refusals", "refused payments"),
    Trait("DO_InsufFunds", "refusals", "refused payments"),
    Trait("DO_Dispute", "disputes", "more disputes"),
    Trait("Num_Loan_Months", "loans", "loan users"),
    Trait("Days_Since_Last", "activity", "quiet of late"),
    Trait("Income_Regularity", "credits", "regular income", "irregular income"),
    Trait("Overdrawn_Perc", "balance", "often overdrawn"),
    Trait("Weekend_Perc", "weekends", "weekend spenders", "weekday spenders"),
)


def traits_of(channels: Mapping[str, Channel]) -> list[Trait]:
    return [*map(_trait_of_channel, channels.values()), *_OTHERS]


def _trait_of_channel(channel: Channel) -> Trait:
    ours = _CHANNELS.get(channel.code)
    if ours and channel == CHANNELS[channel.code]:
        return ours
    return _channel(ours.feature if ours else f"{channel.code}_Perc", channel.words)


def trait_of_own(feature: Feature) -> Trait | None:
    if feature.category:
        is_telling = feature.unit == "share" and feature.is_modelled
        return _channel(feature.name, feature.category) if is_telling else None
    words = feature.name.replace("_", " ").lower()
    if feature.unit == "flag":
        return Trait(feature.name, feature.name, words)
    return Trait(feature.name, feature.name, f"high {words}", f"low {words}")
