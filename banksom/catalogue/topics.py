"""Features that say much the same thing, so that a card need say it only once."""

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
    more: str
    less: str
    """What clients with high, or low, values do."""
    obscure: str = ""
    """The features that take too much explaining for a card, or that run the other way."""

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
    more, less = (channel.habit.replace("{}", word) for word in ("more", "less"))
    return Topic(channel.label, features + extras, more, less, obscure)


def _pair(label: str, features: str, habit: str, more: str, less: str, obscure: str = "") -> Topic:
    return Topic(label, features, habit.format(more), habit.format(less), obscure)


_TOTALS = (
    _pair("Money in, out", "Val_[CD]t_Tran|Ave_[CD]t", "move {} money", "more", "less"),
    _pair("Payments in", "Num_Ct_Tran", "receive money {} often", "more", "less"),
    _pair("Activity", "Num_Dt_Tran", "make {} payments", "more", "fewer"),
)
_OTHERS = (
    _pair("Emptying", "CSWEEP_.*", "withdraw most of their balance {} often", "more", "less"),
    _pair("Refusals", "(DO_)?InsufFunds", "have {} payments refused", "more", "fewer"),
    _pair("Disputes", "DO_Dispute", "dispute {} debit orders", "more", "fewer"),
    _pair("Loans", "Num_Loan.*", "have {} loan transactions", "more", "fewer"),
    _pair("Quality", "Quality_Banking", "are {} often marked as quality banking", "more", "less"),
    _pair("Large payments", "Ratio_Out_.*", "make large payments {} often", "more", "less"),
    _pair("Large receipts", "Ratio_In_.*", "receive {} amounts at a time", "larger", "smaller"),
    _pair("Balance", "Ave_Days_.*|Avg_Dep_Bal", "keep {} balances", "higher", "lower", "Ave_.*"),
    _pair("Pace", "AVG_TTSB.*|Dep_Bal_.*", "spend their money {}", "slower", "faster", "Dep_.*"),
    _pair("Recency", "Days_Since_Last", "were last active {}", "longer ago", "more lately"),
    _pair("Tenure", "Months_As_Client", "have been clients for {}", "longer", "less long"),
    _pair("Regularity", "Income_Regularity", "have a {} regular income", "more", "less"),
    _pair("Overdraft", "Overdrawn_Perc", "are overdrawn {} often", "more", "less"),
    _pair("Weekends", "Weekend_Perc", "spend {} at weekends", "more", "less"),
)


def topics_of(channels: Mapping[str, Channel]) -> list[Topic]:
    return [*_TOTALS, *map(_channel, [*channels.values(), OTHER]), *_OTHERS]


def topic_of_own(feature: Feature) -> Topic:
    """A category is a topic, and so is each of the bank's own features."""
    if words := feature.category:
        more, less = f"spend more on {words}", f"spend less on {words}"
        # Amounts show wealth, and only the share shows a taste.
        return Topic(capital(words), "", more, less, "(Val|Num)_Cat_.*", "Categories")
    more, less = (f"score {word} on “{feature.words}”" for word in ("higher", "lower"))
    return Topic(capital(feature.words), "", more, less, group="Own features")
