"""Reads the names and cards of a page as a person would, and holds them against profiles.csv.

It takes nothing from the code that ranks or words them: the meaning of each phrase is set down
here, and a phrase or a sentence that it does not know is a fault.
"""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from tests.report.support import by_id, text

FEW = 10
# A feature's words for more and for less of it, first in a name and then in a sentence.
WORDS = {
    "Val_Ct_Tran": ("high inflows|low inflows", "receive (more|less) money a month"),
    "Val_Dt_Tran": ("high spending|low spending", "spend (more|less) money a month"),
    "Num_Dt_Tran": ("high activity|low activity", "make (more|fewer) payments a month"),
    "Avg_Dep_Bal": ("high balances|low balances", "keep (higher|lower) balances"),
    "Num_Ct_Tran": ("frequent credits|few credits", "receive money (more|less) often"),
    "Income_Regularity": ("regular income|irregular income", "have a (more|less) regular income"),
    "AVG_TTSB50": ("slow to spend|quick to spend", "run their balance down (slower|faster)"),
    "Overdrawn_Perc": ("often overdrawn|", "are overdrawn (more|less) often"),
    "Ratio_Out_Above_1k": (
        "large payments|small payments",
        "make a (larger|smaller) .* in large .*",
    ),
    "Ratio_Out_Above_10k": ("very large payments|", "make a (larger|smaller) .* in very large .*"),
    "CSWEEP_P80_NumPerc": ("withdrawing most of the balance|", "take most .* in (more|fewer) .*"),
    "InsufFunds": ("refused payments|", "have (more|fewer) payments refused"),
    "DO_InsufFunds": ("refused payments|", "have (more|fewer) debit orders refused"),
    "DO_Dispute": ("more disputes|", "dispute (more|fewer) debit orders"),
    "Num_Loan": ("loan users|", "have (more|fewer) loan transactions"),
    "Days_Since_Last": ("quiet of late|", "were last active (longer ago|more recently)"),
    "Weekend_Perc": (
        "weekend spenders|weekday spenders",
        "spend a (larger|smaller) share at weekends",
    ),
    "Other_Perc": ("|", "spend a (larger|smaller) share outside the named channels"),
    "Quality_Banking": ("|", "are (more|less) often marked as quality banking"),
    "Months_As_Client": ("|", "were first seen (longer ago|more recently)"),
}
CHANNELS = {
    "CW": "more cash|less cash",
    "POS": "card payers|fewer card payments",
    "App": "app users|less app use",
    "USSD": "ussd users|",
    "INET": "internet banking|",
    "CNP": "online shoppers|",
    "Branch": "branch users|",
    "DO": "debit-order payers|few debit orders",
    "SO": "stop-order payers|few stop orders",
    "Elec": "prepaid electricity|",
    "Air": "airtime buyers|little airtime",
}
FIRST = {"cash-first": "CW", "card-first": "POS", "app-first": "App", "ussd-first": "USSD"}
RANKED = {
    "inflows": "Val_Ct_Tran",
    "spending": "Val_Dt_Tran",
    "activity": "Num_Dt_Tran",
    "balances": "Avg_Dep_Bal",
}
REACH = {
    "The app": "App",
    "USSD or SMS": "USSD",
    "Internet banking": "INET",
    "A branch": "Branch",
    "Where they draw cash": "CW",
}
UP = ("more", "larger", "higher", "slower", "longer ago")
BASES = {"median client": "median", "average client": "mean", "share of clients": "share_nonzero"}


def number(shown):
    return float(re.sub(r"[^\d.-]", "", shown.replace("\N{MINUS SIGN}", "-")))


def assert_shows(shown, value):
    if shown[0] in "<>":
        assert (100 * value - number(shown)) * (1 if shown[0] == ">" else -1) > 0, (shown, value)
    elif "%" in shown:
        assert abs(number(shown) - 100 * value) < 0.5001, (shown, value)
    else:
        assert abs(number(shown) - value) <= abs(value) * (0.005 if abs(value) >= 10 else 0.05)


class Reader:
    def __init__(self, page, profiles_csv, month, own_names=()):
        table = pd.read_csv(profiles_csv).query("source == 'transactions'")
        horizon = int(re.search(r"_L(\d+)M$", table["feature"].iloc[0])[1])
        table["name"] = table["feature"].str.removesuffix(f"_L{horizon}M")
        self.bank_clients = table.groupby("segment")["clients"].first().sum()
        self.rows = {
            n: {row["name"]: row for row in rows.astype(object).to_dict("records")}
            for n, rows in table[table["clients"] >= FEW].groupby("segment")
        }
        self.page, self.own_names, self.horizon = page, own_names, horizon
        last = pd.Period(month)
        first, self.month = last - horizon + 1, last.strftime("%B %Y")
        start = first.strftime("%b" if first.year == last.year else "%b %Y") + "\N{EN DASH}"
        self.window = (start if horizon > 1 else "") + last.strftime("%b %Y")
        self.seen = Counter()
        """The kinds of statement that were met, so that a test can tell that it met them."""

    def check(self):
        meanings = {}
        for n, rows in self.rows.items():
            card = by_id(self.page, f"segment-{n}")
            listed = self.check_differences(card, rows)
            self.check_habits(card, rows, listed)
            self.check_typical(card, rows)
            self.check_mixes(card, rows)
            self.check_reach(card, rows)
            name = text(card.find(".//h3")).removeprefix(f"{n} ")
            assert name == next(iter(rows.values()))["segment_name"].removeprefix("'")
            if name not in self.own_names and name != f"Segment {n}":
                meanings[n] = [self.meaning(n, p, listed) for p in name.lower().split(", ")]
        for one, other in combinations(map(set, meanings.values()), 2):
            assert not (one <= other or other <= one), (one, other)
        assert max(Counter(each[0] for each in meanings.values()).values(), default=0) <= 3
        return meanings

    def check_differences(self, card, rows):
        """Gives each listed feature's direction."""
        listed = {}
        for line in card.findall(".//table[@class='differences']/tbody/tr"):
            base = text(line.find("th/small"))
            words = text(line.find("th")).removesuffix(base).strip()
            words = words.replace("Months since first seen", "Months as a client")
            (row,) = (
                each for each in rows.values() if each["description"].lower() == words.lower()
            )
            own, bank = map(text, line.findall("td"))
            sign, own = 1 if own[0] == "▲" else -1, own[2:]
            statistic = next(BASES[start] for start in BASES if base.startswith(start))
            is_total = row["name"].startswith(("Val_", "Num_")) or row["name"].endswith(
                ("InsufFunds", "Dispute")
            )
            assert ("per month" in base) == (is_total and statistic != "share_nonzero"), base
            periods = [self.window, "from the client table"]
            if row["name"] in ("Days_Since_Last", "Months_As_Client"):
                periods = [f"at the end of {self.month}"]
            assert base.rpartition(", ")[2] in periods
            by = "monthly_" if is_total else ""
            column = statistic if statistic == "share_nonzero" else by + statistic
            # A withheld mean of shares is at most the share of clients who have any.
            assert_shows(own, row["share_nonzero"] if np.isnan(row[column]) else row[column])
            assert_shows(bank, row[f"bank_{column}"])
            assert (number(own) - number(bank)) * sign > 0, (words, own, bank)
            self.assert_leans(row, sign)
            figures = [row[f"{of}{by}{x}"] for of in ("", "bank_") for x in ("mean", "median")]
            if statistic == "median" and all(figure > 0 for figure in figures):
                medians, means = (
                    abs(np.log(row[by + x] / row[f"bank_{by}{x}"])) for x in ("median", "mean")
                )
                assert medians - means < np.log(1.51), (words, own, bank)
            if statistic != "median":
                self.assert_of_enough(own, row["share_nonzero"], row["clients"], statistic)
                self.assert_of_enough(bank, row["bank_share_nonzero"], self.bank_clients, statistic)
            listed[row["name"]] = sign
            self.seen[column] += 1
        return listed

    def assert_leans(self, row, sign):
        by = "" if np.isnan(row["monthly_median"]) else "monthly_"
        assert row[f"{by}effect_size"] * sign >= 0.2 and row["effect_size"] * sign >= 0
        for statistic in (f"{by}mean", f"{by}median"):
            assert not (row[statistic] - row[f"bank_{statistic}"]) * sign < 0, row

    def assert_of_enough(self, shown, share, clients, statistic="share_nonzero"):
        marked = round(share * clients)
        counts = [marked, clients - marked] if statistic == "share_nonzero" else [marked]
        if any(0 < each < FEW for each in counts):
            assert shown[0] in "<>", (shown, marked, clients)
            edge = number(shown) if shown[0] == "<" else 100 - number(shown)
            assert edge / 100 * clients >= FEW - 1e-6
            self.seen["bound"] += 1

    def check_habits(self, card, rows, listed):
        sentence = text(card.find(".//span[@class='habits']"))
        if not listed:
            assert sentence.startswith("Nothing")
            return
        patterns = [self.habit(rows[name]) for name in list(listed)[:3]]
        joined = " and ".join(filter(None, [", ".join(patterns[:-1]), patterns[-1]]))
        found = re.fullmatch(rf"Compared with the whole bank, they {joined}\.", sentence)
        assert found, sentence
        assert [1 if word in UP else -1 for word in found.groups()] == [*listed.values()][:3]

    def habit(self, row):
        if row["name"] in WORDS:
            return WORDS[row["name"]][1].replace(".*", "[^,]*?")
        about = re.fullmatch(r"Share of (spending|payments) (through|on) (.*)", row["description"])
        if about and row["name"].endswith("Perc"):
            verb, of = ("spend", "") if about[1] == "spending" else ("make", " of their payments")
            return f"{verb} a (larger|smaller) share{of} {about[2]} {re.escape(about[3])}"
        words = re.escape(row["description"])
        return rf"(?:score|are) (higher|lower|more|less) (?:on|often marked) “{words}”"

    def check_typical(self, card, rows):
        told = text(card.find(".//span[@class='typical']"))
        monthly, _, totals = told.partition(" Many were first seen ")
        assert monthly.startswith(f"Per month in {self.window}, the median client ")
        figure = r"(\S*\d)"
        clauses = {"Val_Ct_Tran": "receives", "Val_Dt_Tran": "spends", "Num_Dt_Tran": "makes"}
        for name, verb in ((name, verb) for name, verb in clauses.items() if name in rows):
            row = rows[name]
            assert_shows(re.search(rf"{verb} {figure}", monthly)[1], row["monthly_median"])
            if totals:
                assert_shows(re.search(rf"in total .*{verb} {figure}", totals)[1], row["median"])
                self.seen["total"] += 1
            else:
                assert row["median"] >= 0.79 * self.horizon * row["monthly_median"]
        if "Avg_Dep_Bal" in rows:
            held = re.search(rf"balance over that time, when in credit, is {figure}\.$", told)[1]
            assert_shows(held, rows["Avg_Dep_Bal"]["median"])

    def check_mixes(self, card, rows):
        for table in card.findall(".//table[@class='bars channels']"):
            assert text(table.find(".//small")).endswith(f"average client, {self.window}")
            for line in table.findall("tbody/tr"):
                row = rows[line.get("data-feature").removesuffix(f"_L{self.horizon}M")]
                _, own, bank = map(text, line.findall("td"))
                assert row["description"].startswith("Share of spending")
                assert_shows(own, row["mean"])
                assert_shows(bank, row["bank_mean"])
                assert round(row["share_nonzero"] * row["clients"]) >= FEW

    def check_reach(self, card, rows):
        channel, why = text(card.find(".//dd[@class='reach']")).split(": ")
        clients = next(iter(rows.values()))["clients"]
        used = {
            code: 1 - rows[f"Time_Since_{code}"]["share_nonzero"]
            for code in REACH.values()
            if f"Time_Since_{code}" in rows
        }
        if channel == "Not known":
            assert all(round(share * clients) < FEW for share in used.values())
            return
        shown, period = re.fullmatch(r"(\S+) of them .* in (.*)\.", why).groups()
        assert period == self.month
        share = used[REACH[channel]]
        assert_shows(shown, share)
        self.assert_of_enough(shown, share, clients)
        assert share >= max(used[code] for code in used if code != "CW")

    def meaning(self, n, phrase, listed):
        """What a phrase of a name claims. It must be true, and the card must show it."""
        rows = self.rows[n]
        if phrase == "near the bank's average":
            assert all(abs(rows[name]["effect_size"]) < 0.6 for name in listed)
            return phrase
        if rank := re.fullmatch(r"(?:(\w+)-)?(highest|lowest) (\w+)", phrase):
            place = {None: 1, "second": 2, "third": 3}.get(rank[1]) or int(rank[1][:-2])
            name = RANKED[rank[3]]
            column = "median" if name == "Avg_Dep_Bal" else "monthly_median"
            ranked = sorted(self.rows, key=lambda each: self.rows[each][name][column])
            assert ranked[place - 1 if rank[2] == "lowest" else -place] == n, phrase
            self.seen["rank"] += 1
            return phrase
        if code := FIRST.get(phrase):
            shares = [
                r for r in rows.values() if re.match("Share.*spending (thr|out)", r["description"])
            ]
            assert not any(each["mean"] > rows[f"{code}_Perc"]["mean"] for each in shares)
            phrase = CHANNELS[code].split("|")[0]
            self.seen["first"] += 1
        claims = [
            (name, sign)
            for name, row in rows.items()
            for words, sign in zip(self.name_words(row), (1, -1), strict=True)
            if words == phrase and listed.get(name) == sign
        ]
        assert claims, f"the card of segment {n} does not bear out {phrase!r}"
        name, sign = claims[0]
        name = re.sub(r"(?<!P80)_NumPerc$", "_Perc", name)
        assert (rows[name]["effect_size"]) * sign > 0
        if sign > 0 and not phrase.startswith("high "):
            assert rows[name]["share_nonzero"] >= 0.5, phrase
        self.seen["category" if name.startswith("Cat_") else name] += 1
        return name, sign

    def name_words(self, row):
        name = row["name"]
        if name in WORDS:
            return WORDS[name][0].split("|")
        if about := re.fullmatch(r"Share of \w+ (?:through|on) (.*)", row["description"]):
            return CHANNELS.get(name.rpartition("_")[0], f"{about[1].lower()}|").split("|")
        words = name.replace("_", " ").lower()
        return (words, "") if row["unit"] == "flag" else (f"high {words}", f"low {words}")
