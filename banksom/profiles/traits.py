"""The behaviours that a segment may be named after. None guesses at class, age or motive."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trait:
    feature: str
    topic: str
    """A name takes one trait of a topic."""
    high: str
    low: str | None = None
    first: str | None = None
    """Replaces `high` where the segment spends more through this channel than any other."""
    is_channel: bool = False


def _channel(feature: str, high: str, low: str | None = None, first: str | None = None) -> Trait:
    return Trait(feature, feature, high, low, first, is_channel=True)


TRAITS = (
    _channel("CW_Perc", "more cash", "less cash", "cash-first"),
    _channel("POS_Perc", "card payers", "fewer card payments", "card-first"),
    _channel("Num_App_Months", "app users", "less app use", "app-first"),
    _channel("Num_USSD_Months", "USSD users", None, "USSD-first"),
    _channel("Num_INET_Months", "internet banking"),
    _channel("Num_CNP_Months", "online shoppers"),
    _channel("Num_Branch_Months", "branch users"),
    _channel("Num_DO", "debit-order payers", "few debit orders"),
    _channel("Num_SO", "stop-order payers", "few stop orders"),
    _channel("Num_Elec", "prepaid electricity"),
    _channel("Num_Air", "airtime buyers", "little airtime"),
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
)
