"""A card for each segment, from its rows of profiles.csv. Each figure says its base and period."""

from collections import defaultdict
from dataclasses import dataclass

from banksom.catalogue.channels import CHANNELS, OTHER, capital
from banksom.catalogue.features import TENURE
from banksom.months import Month
from banksom.profiles.differences import (
    Difference,
    Figure,
    Profile,
    by_theme,
    profiles_of,
    share_of_clients,
)
from banksom.profiles.features import is_total
from banksom.profiles.phrases import phrases_of, ranks_of, read_name
from banksom.report.facts import Facts, Segment, View, month_name
from banksom.report.formats import listed
from banksom.report.privacy import Privacy

DIFFERENCES_SHOWN = 4
HABITS_TOLD = 3
CHANNELS_SHOWN = 6
LEAST_SHARE_SHOWN = 0.005
CONTACT_CHANNELS = {
    "App": ("The app", "paid through it"),
    "USSD": ("USSD or SMS", "paid through USSD"),
    "INET": ("Internet banking", "paid through it"),
    "Branch": ("A branch", "paid or drew money at one"),
}
LAST_RESORT = {"CW": ("Where they draw cash", "made a withdrawal")}
USEFUL_REACH = 1 / 3
TYPICAL = {
    "Val_Ct_Tran": "receives {}",
    "Val_Dt_Tran": "spends {}",
    "Num_Dt_Tran": "makes {} payments",
}
BASES = {
    "median": "median client",
    "mean": "average client",
    "share_nonzero": "share of clients with any",
}
AT_THE_END = ("Days_Since_Last", TENURE)
SHORT_YEAR = 0.8
"""A total under this share of a full window's is given too, or the reader would multiply."""


def cards(facts: Facts) -> list[View]:
    profiles = profiles_of(facts.profiles, facts.catalogue, facts.min_clients)
    views = [
        _Card(facts, segment, profiles).view()
        if segment.number in profiles
        else {"segment": segment, "is_described": False}
        for segment in facts.segments
    ]
    _round_where_subtractable(facts, [view for view in views if view["is_described"]])
    return views


def _round_where_subtractable(facts: Facts, described: list[View]) -> None:
    """A share of clients that is on every card would give a few of them, from the bank's."""
    shares = defaultdict(list)
    for row in (row for view in described for row in view["differences"]):
        if row["base"].startswith("share of clients") and row["bank"][0] not in "<>":
            shares[row["feature"]].append(row)
    privacy, sizes = Privacy(facts.min_clients), [each.clients for each in facts.segments]
    for rows in (rows for rows in shares.values() if len(rows) == len(described)):
        if privacy.any_small(sizes) or any(row["own"][0] in "<>" for row in rows):
            for row in rows:
                row["bank"] = privacy.share(row["bank_value"], sum(sizes), is_coarse=True).text


@dataclass(frozen=True)
class _Card:
    facts: Facts
    segment: Segment
    profiles: dict[int, Profile]

    @property
    def profile(self) -> Profile:
        return self.profiles[self.segment.number]

    @property
    def month(self) -> str:
        return month_name(self.facts.manifest.month)

    @property
    def window(self) -> str:
        months = Month.parse(self.facts.manifest.month).window(self.facts.model.horizon)
        first, last = months[0].first_day, months[-1].first_day
        start = f"{first:%b}" if first.year == last.year else f"{first:%b %Y}"
        return f"{last:%b %Y}" if first == last else f"{start}\N{EN DASH}{last:%b %Y}"

    def view(self) -> View:
        catalogue, differences = self.facts.catalogue, self._differences()
        habits = [d.trait.more if d.is_higher else d.trait.less for d in differences[:HABITS_TOLD]]
        return {
            "segment": self.segment,
            "is_described": True,
            "size": Privacy(self.facts.min_clients).sizes(self.facts.segments)[self.segment.number],
            "window": self.window,
            "knows_first_month": TENURE in self.profile.rows,
            "habits": f"Compared with the whole bank, they {listed(habits)}."
            if habits
            else "Nothing that a card reports sets them clearly apart from the whole bank.",
            "typical": self._typical_client(),
            "differences": [self._row(each) for each in differences],
            "channels": self._mix([f"{code}_Perc" for code in (*catalogue.channels, OTHER.code)]),
            "categories": self._mix([n for n in self.profile.rows if catalogue[n].category]),
            "reach": self._reach(),
        }

    def _differences(self) -> list[Difference]:
        """Those behind the name and the strongest others, in the order of the ranking."""
        number, ranked = self.segment.number, self.profile.differences
        true = phrases_of(self.profile) + [rank.phrase for rank in ranks_of(number, self.profiles)]
        name = read_name(self.facts.manifest.names.measured[number], true) or []
        named = [phrase.difference for phrase in name if phrase.difference]
        others = [each for each in by_theme([*named, *ranked]) if each not in named]
        return sorted([*named, *others][:DIFFERENCES_SHOWN], key=ranked.index)

    def _row(self, difference: Difference) -> View:
        name, statistic = difference.trait.feature, difference.statistic
        feature, row = self.facts.catalogue[name], self.profile.rows[name]
        words = "Months since first seen" if name == TENURE else capital(row["description"])
        base = "share of clients" if feature.unit == "flag" else BASES[statistic]
        unit = "share" if self.profile.is_share(name, statistic) else feature.unit
        is_monthly = is_total(feature) and statistic != "share_nonzero"
        return {
            "feature": row["feature"],
            "statistic": f"monthly_{statistic}" if is_monthly else statistic,
            "words": words,
            "base": f"{base}, {'per month, ' * is_monthly}{self._period(name)}",
            "own": self._text(difference.own, unit),
            "bank": self._text(difference.bank, unit),
            "bank_value": difference.bank.value,
            "is_higher": difference.is_higher,
        }

    def _period(self, name: str) -> str:
        if name in AT_THE_END:
            return f"at the end of {self.month}"
        is_listed = (
            self.facts.catalogue[name].is_own and name not in self.facts.settings.features.own
        )
        return "from the client table" if is_listed or name == "Quality_Banking" else self.window

    def _text(self, figure: Figure, unit: str) -> str:
        if figure.bound:
            return f"{figure.bound}{figure.value:.0%}"
        return self.facts.amount(figure.value, unit)

    def _of_them(self, share: float) -> Figure:
        return share_of_clients(share, self.segment.clients, self.facts.min_clients)

    def _typical_client(self) -> str:
        rows, horizon, amount = self.profile.rows, self.facts.model.horizon, self.facts.amount
        monthly, totals, is_short = [], [], False
        for name, wording in TYPICAL.items():
            if name in rows:
                each, total = self.profile.figure(name, "median"), rows[name]["median"]
                monthly.append(wording.format(amount(each, rows[name]["unit"])))
                totals.append(wording.format(amount(total, rows[name]["unit"])))
                is_short |= total < SHORT_YEAR * horizon * each
        told = []
        if monthly:
            told.append(f"Per month in {self.window}, the median client {listed(monthly)}.")
        if is_short:
            whole = f"in total the median client {listed(totals)}"
            told.append(f"Many were first seen part of the way through, so {whole}.")
        if "Avg_Dep_Bal" in rows:
            balance = amount(rows["Avg_Dep_Bal"]["median"], "money")
            period = "over that time" if told else f"in {self.window}"
            told.append(f"The median balance {period}, when in credit, is {balance}.")
        return " ".join(told).replace(" 1 payments", " 1 payment")

    def _mix(self, names: list[str]) -> list[View]:
        """The largest of these shares of spending."""
        shares = [
            {
                "label": self.facts.catalogue.topic_of(name).label,
                "feature": row["feature"],
                "share": row["mean"],
                "bank": row["bank_mean"],
            }
            for name in names
            if (row := self.profile.rows.get(name)) and row["unit"] == "share"
            if row["mean"] >= LEAST_SHARE_SHOWN and self._of_them(row["share_nonzero"]).bound != "<"
        ]
        return sorted(shares, key=lambda channel: -channel["share"])[:CHANNELS_SHOWN]

    def _reach(self) -> View:
        """The channel that most of them used in the last month, when each had been seen."""
        options = self._used(CONTACT_CHANNELS)
        if all(each["share"] < USEFUL_REACH for each in options):
            options += self._used(LAST_RESORT)
        unknown = {
            "channel": "Not known",
            "why": "the data shows no channel that enough of them use.",
        }
        return max(options, key=lambda each: each["share"], default=unknown)

    def _used(self, channels: dict[str, tuple[str, str]]) -> list[View]:
        used, rows = [], self.profile.rows
        for code, (title, verb) in channels.items():
            if row := rows.get(f"Time_Since_{code}"):
                share, period = 1 - row["share_nonzero"], self.month
            elif row := rows.get(f"{code}_Perc"):
                share, period = row["share_nonzero"], self.window
            else:
                continue
            if (channel := self.facts.catalogue.channels[code]) != CHANNELS[code]:
                title, verb = capital(channel.words), "used this channel"
            if share and (figure := self._of_them(share)).bound != "<":
                why = f"{self._text(figure, 'share')} of them {verb} in {period}."
                used.append({"channel": title, "why": why, "share": share})
        return used
