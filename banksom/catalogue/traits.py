"""What a card may say of a segment, and a name call it. None guesses at class, age or motive."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from banksom.catalogue.channels import CHANNELS, OTHER, Channel
from banksom.catalogue.features import TENURE, Feature


@dataclass(frozen=True)
class Trait:
    feature: str
    theme: str
    """A card and a name take one trait of a theme."""
    more: str
    less: str
    """What clients with high, or low, values do: of this feature exactly, and of no other."""
    high: str | None = None
    low: str | None = None
    """The same in a name. Stored models have these words, so a change renames their segments."""
    first: str | None = None
    """Replaces `high` where the segment spends more through this channel than any other."""
    pivot: float | None = None
    """For words that are no comparison: `high` needs at least this mean, and `low` at most."""
    spending: str | None = None
    """For what clients pay by or for: its share of their spending."""
    count: str | None = None
    """A channel's payments. A rich client's small share may still be many, and so not "few"."""
    noun: str | None = None
    """Set where segments may be ranked by it, as in "second-highest spending"."""


_CHANNEL_NAMES: dict[str, tuple[str, str | None, str | None]] = {
    "CW": ("more cash", "less cash", "cash-first"),
    "POS": ("card payers", "fewer card payments", "card-first"),
    "App": ("app users", "less app use", "app-first"),
    "USSD": ("USSD users", None, "USSD-first"),
    "INET": ("internet banking", None, None),
    "CNP": ("online shoppers", None, None),
    "Branch": ("branch users", None, None),
    "DO": ("debit-order payers", "few debit orders", None),
    "SO": ("stop-order payers", "few stop orders", None),
    "Elec": ("prepaid electricity", None, None),
    "Air": ("airtime buyers", "little airtime", None),
}


def _trait(
    feature: str,
    theme: str,
    habit: str,
    high: str | None = None,
    low: str | None = None,
    pivot: float | None = None,
) -> Trait:
    """`habit` has both directions, as in "keep [higher|lower] balances"."""
    start, _, rest = habit.partition("[")
    choice, _, end = rest.partition("]")
    more, less = (start + word + end for word in choice.split("|"))
    return Trait(feature, theme, more, less, high, low, pivot=pivot)


def _level(feature: str, theme: str, habit: str, noun: str) -> Trait:
    return replace(_trait(feature, theme, habit, f"high {noun}", f"low {noun}"), noun=noun)


_LARGE = "make a [larger|smaller] share of their payments in {} amounts"
_OTHERS = (
    _level("Val_Ct_Tran", "turnover", "receive [more|less] money a month", "inflows"),
    _level("Val_Dt_Tran", "turnover", "spend [more|less] money a month", "spending"),
    _level("Num_Dt_Tran", "activity", "make [more|fewer] payments a month", "activity"),
    _level("Avg_Dep_Bal", "balance", "keep [higher|lower] balances", "balances"),
    _trait(
        "Num_Ct_Tran",
        "credits",
        "receive money [more|less] often",
        "frequent credits",
        "few credits",
    ),
    _trait(
        "Income_Regularity",
        "credits",
        "have a [more|less] regular income",
        "regular income",
        "irregular income",
        pivot=0.75,
    ),
    _trait(
        "AVG_TTSB50",
        "balance",
        "run their balance down [slower|faster]",
        "slow to spend",
        "quick to spend",
    ),
    _trait(
        "Overdrawn_Perc",
        "balance",
        "are overdrawn [more|less] often",
        "often overdrawn",
        None,
        0.15,
    ),
    _trait(
        "Ratio_Out_Above_1k", "size", _LARGE.format("large"), "large payments", "small payments"
    ),
    _trait("Ratio_Out_Above_10k", "size", _LARGE.format("very large"), "very large payments"),
    _trait(
        "CSWEEP_P80_NumPerc",
        "sweeps",
        "take most of their balance in [more|fewer] of their withdrawals",
        "withdrawing most of the balance",
        pivot=0.15,
    ),
    _trait("InsufFunds", "refusals", "have [more|fewer] payments refused", "refused payments"),
    _trait(
        "DO_InsufFunds", "refusals", "have [more|fewer] debit orders refused", "refused payments"
    ),
    _trait("DO_Dispute", "disputes", "dispute [more|fewer] debit orders", "more disputes"),
    _trait("Num_Loan", "loans", "have [more|fewer] loan transactions", "loan users"),
    _trait(
        "Days_Since_Last",
        "recency",
        "were last active [longer ago|more recently]",
        "quiet of late",
        pivot=14,
    ),
    _trait(
        "Weekend_Perc",
        "weekends",
        "spend a [larger|smaller] share at weekends",
        "weekend spenders",
        "weekday spenders",
        pivot=2 / 7,
    ),
    _trait("Other_Perc", OTHER.code, "spend a [larger|smaller] share outside the named channels"),
    _trait("Quality_Banking", "quality", "are [more|less] often marked as quality banking"),
    # No name, since a client who seldom pays is also first seen late.
    _trait(TENURE, "tenure", "were first seen [longer ago|more recently]"),
)


def traits_of(channels: Mapping[str, Channel]) -> list[Trait]:
    return [*(trait for each in channels.values() for trait in _of_channel(each)), *_OTHERS]


def _of_channel(channel: Channel) -> list[Trait]:
    code, words = channel.code, channel.words
    is_ours = channel == CHANNELS.get(code)
    high, low, first = _CHANNEL_NAMES[code] if is_ours else (words, None, None)
    habits = {
        f"{code}_Perc": "spend a {} share through ",
        f"{code}_NumPerc": "make a {} share of their payments through ",
    }
    return [
        Trait(
            name,
            code,
            habit.format("larger") + words,
            habit.format("smaller") + words,
            high,
            low,
            first,
            spending=f"{code}_Perc",
            count=f"Num_{code}",
        )
        for name, habit in habits.items()
    ]


def trait_of_own(feature: Feature) -> Trait | None:
    name = feature.name
    if words := feature.category:
        # Amounts show wealth, and only the share shows a taste.
        if feature.unit != "share" or not feature.is_modelled:
            return None
        more, less = (f"spend a {word} share on {words}" for word in ("larger", "smaller"))
        return Trait(name, name, more, less, words, spending=name)
    words = name.replace("_", " ").lower()
    if feature.unit == "flag":
        more, less = (f"are {word} often marked “{feature.words}”" for word in ("more", "less"))
        return Trait(name, name, more, less, words)
    more, less = (f"score {word} on “{feature.words}”" for word in ("higher", "lower"))
    return Trait(name, name, more, less, f"high {words}", f"low {words}")
