"""Features that say much the same thing, so that a card need say it only once."""

import re
from dataclasses import dataclass
from functools import cache

from banksom.catalogue import CHANNELS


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

    def is_plain(self, name: str) -> bool:
        return not re.fullmatch(self.obscure, name)


CHANNEL_LABELS = {
    "USSD": "USSD",
    "App": "App",
    "INET": "Internet banking",
    "DO": "Debit orders",
    "SO": "Stop orders",
    "CW": "Cash",
    "POS": "Card in shops",
    "CNP": "Card online",
    "Branch": "Branch",
    "Elec": "Electricity",
    "Air": "Airtime",
    "Other": "Other payments",
}
_HABITS = {
    "DO": "pay {} by debit order",
    "SO": "pay {} by stop order",
    "CW": "rely {} on cash",
    "POS": "pay {} by card in shops",
    "CNP": "pay {} by card online",
    "Branch": "use branches {}",
    "Elec": "buy {} prepaid electricity",
    "Air": "buy {} airtime",
    "Other": "spend {} outside the named channels",
}


def _channel(code: str) -> Topic:
    habit = _HABITS.get(code) or f"use {CHANNELS[code]} {{}}"
    features = rf"(Val|Num|Ave|Time_Since)_{code}(_Months)?|{code}_(Num)?Perc"
    # Nearly everyone draws cash, so its amount shows wealth and only its share shows a habit.
    obscure = "(?!CW_Perc).*" if code == "CW" else "Time_Since_.*|Ave_.*"
    extras = {"CW": "|Ratio_CW_POS|CW_Util", "DO": "|Naedo"}.get(code, "")
    more, less = habit.format("more"), habit.format("less")
    return Topic(CHANNEL_LABELS[code], features + extras, more, less, obscure)


def _pair(label: str, features: str, habit: str, more: str, less: str, obscure: str = "") -> Topic:
    return Topic(label, features, habit.format(more), habit.format(less), obscure)


TOPICS = (
    _pair("Money in, out", "Val_[CD]t_Tran|Ave_[CD]t", "move {} money", "more", "less"),
    _pair("Payments in", "Num_Ct_Tran", "receive money {} often", "more", "less"),
    _pair("Activity", "Num_Dt_Tran", "make {} payments", "more", "fewer"),
    *map(_channel, CHANNEL_LABELS),
    _pair("Emptying", "CSWEEP_.*", "withdraw most of their balance {} often", "more", "less"),
    _pair("Refusals", "(DO_)?InsufFunds", "have {} payments refused", "more", "fewer"),
    _pair("Disputes", "DO_Dispute", "dispute {} debit orders", "more", "fewer"),
    _pair("Loans", "Num_Loan.*", "have {} loan transactions", "more", "fewer"),
    _pair("Quality", "Quality_Banking", "are {} often marked as quality banking", "more", "less"),
    _pair("Large payments", "Ratio_Out_.*", "make large payments {} often", "more", "less"),
    _pair("Large receipts", "Ratio_In_.*", "receive {} amounts at a time", "larger", "smaller"),
    _pair("Balance", "Ave_Days_.*|Avg_Dep_Bal", "keep {} balances", "higher", "lower", "Ave_.*"),
    _pair("Pace", "AVG_TTSB.*|Dep_Bal_.*", "spend their money {}", "slower", "faster", "Dep_.*"),
)


@cache
def topic_of(name: str) -> Topic:
    return next(topic for topic in TOPICS if re.fullmatch(topic.features, name))
