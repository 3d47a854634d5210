"""Features that say much the same thing, so that a model or a page counts it only once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from banksom.catalogue.channels import OTHER, Channel, capital
from banksom.catalogue.features import Feature


@dataclass(frozen=True)
class Topic:
    label: str
    features: str
    """A regular expression for the names."""
    obscure: str = ""
    """The features that take too much explaining for a picture, or that run the other way."""

    group: str | None = None
    """A label for all the topics of its kind."""

    def is_plain(self, name: str) -> bool:
        return not re.fullmatch(self.obscure, name)


def _channel(channel: Channel) -> Topic:
    code = channel.code
    features = rf"(Val|Num|Ave|Time_Since)_{code}(_Months)?|{code}_(Num)?Perc"
    # Nearly everyone draws cash, so its amount shows wealth and only its share shows a habit.
    obscure = "(?!CW_Perc).*" if code == "CW" else "Time_Since_.*|Ave_.*"
    extras = {"CW": "|Ratio_CW_POS|CW_Util", "DO": "|Naedo"}.get(code, "")
    return Topic(channel.label, features + extras, obscure)


_TOTALS = (
    Topic("Money in, out", "Val_[CD]t_Tran|Ave_[CD]t"),
    Topic("Payments in", "Num_Ct_Tran"),
    Topic("Activity", "Num_Dt_Tran"),
)
_OTHERS = (
    Topic("Emptying", "CSWEEP_.*"),
    Topic("Refusals", "(DO_)?InsufFunds"),
    Topic("Disputes", "DO_Dispute"),
    Topic("Loans", "Num_Loan.*"),
    Topic("Quality", "Quality_Banking"),
    Topic("Large payments", "Ratio_Out_.*"),
    Topic("Large receipts", "Ratio_In_.*"),
    Topic("Balance", "Ave_Days_.*|Avg_Dep_Bal", "Ave_.*"),
    Topic("Pace", "AVG_TTSB.*|Dep_Bal_.*", "Dep_.*"),
    Topic("Recency", "Days_Since_Last"),
    Topic("Tenure", "Months_As_Client"),
    Topic("Regularity", "Income_Regularity"),
    Topic("Overdraft", "Overdrawn_Perc"),
    Topic("Weekends", "Weekend_Perc"),
)


def topics_of(channels: Mapping[str, Channel]) -> list[Topic]:
    return [*_TOTALS, *map(_channel, [*channels.values(), OTHER]), *_OTHERS]


def topic_of_own(feature: Feature) -> Topic:
    """A category is a topic, and so is each of the bank's own features."""
    if words := feature.category:
        # Amounts show wealth, and only the share shows a taste.
        return Topic(capital(words), "", "(Val|Num)_Cat_.*", "Categories")
    return Topic(capital(feature.words), "", group="Own features")
