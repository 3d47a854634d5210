"""Eligibility and the features in plain, slow Python, written without sight of the product's SQL.

Rows come in the order in which they were posted. The product gets them shuffled, and has to find
that order again.
"""

from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from statistics import fmean, pstdev
from typing import NamedTuple

CHANNELS = ("USSD", "App", "INET", "DO", "SO", "CW", "POS", "CNP", "Branch", "Elec", "Air")
EVENTS = ("insuf_funds", "do_insuf_funds", "do_dispute")
NO_FLOWS = ("fee", "interest", "own_transfer", *EVENTS)


class Row(NamedTuple):
    client_id: str
    account_id: str
    timestamp: datetime
    amount: Decimal
    type: str
    balance: Decimal

    @property
    def month(self):
        return month_of(self.timestamp)

    @property
    def channel(self):
        return "do" if self.type == "naedo" else self.type


def month_of(day):
    return day.year * 12 + day.month - 1


def first_day(month):
    return date(month // 12, month % 12 + 1, 1)


def by_client(rows):
    clients = defaultdict(list)
    for row in rows:
        clients[row.client_id].append(row)
    return clients


def credits_of(rows):
    return [row for row in rows if row.type not in NO_FLOWS and row.amount > 0]


def debits_of(rows):
    return [row for row in rows if row.type not in NO_FLOWS and row.amount < 0]


def value(rows):
    return sum(abs(row.amount) for row in rows)


def months_with(rows):
    return len({row.month for row in rows})


def ratio(top, bottom):
    return float(top) / float(bottom) if bottom else 0.0


def is_eligible(rows, as_of, months=12, min_inflow=2000, min_debits=5, min_months=None):
    passed = 0
    for month in range(as_of - months + 1, as_of + 1):
        its_rows = [row for row in rows if row.month == month]
        passed += (
            value(credits_of(its_rows)) >= min_inflow and len(debits_of(its_rows)) >= min_debits
        )
    return passed >= (min_months or months)


def features(rows, as_of, horizon, money_scale=1, quality_banking=0):
    """All 125 features of one client."""
    scale = Decimal(str(money_scale))
    window = range(as_of - horizon + 1, as_of + 1)
    inside = [row for row in rows if row.month in window]
    opening, closing = daily_balances(rows, window)
    found = {
        **flow_features(inside, as_of, horizon, scale),
        **cash_features(inside, opening, scale),
        **balance_features(closing, window, scale),
        **features_beyond_the_thesis(rows, inside, closing, window),
        "Quality_Banking": quality_banking,
    }
    return {name: float(number) for name, number in found.items()}


def features_beyond_the_thesis(rows, inside, closing, window):
    joined, credits, debits = min(row.month for row in rows), credits_of(inside), debits_of(inside)
    months = [month for month in window if month >= joined]
    incomes = [value(row for row in credits if row.month == month) for month in months]
    balances = [balance for day, balance in closing.items() if month_of(day) >= joined]
    days = [row.timestamp.date() for row in credits + debits]
    weekend = [row for row in debits if row.timestamp.strftime("%a") in ("Sat", "Sun")]
    return {
        "Days_Since_Last": (max(closing) - max(days)).days if days else len(closing),
        "Months_As_Client": window[-1] - joined + 1,
        "Income_Regularity": max(0, 1 - pstdev(map(float, incomes)) / fmean(incomes))
        if credits
        else 0,
        "Overdrawn_Perc": ratio(sum(balance < 0 for balance in balances), len(balances)),
        "Weekend_Perc": ratio(value(weekend), value(debits)),
    }


def flow_features(rows, as_of, horizon, scale):
    credits, debits = credits_of(rows), debits_of(rows)
    found = {}
    for side, direction, flows in (("Ct", "In", credits), ("Dt", "Out", debits)):
        found[f"Val_{side}_Tran"] = value(flows)
        found[f"Num_{side}_Tran"] = len(flows)
        found[f"Ave_{side}"] = ratio(value(flows), months_with(flows))
        for thousands in (1, 5, 10, 20):
            large = [row for row in flows if abs(row.amount) > thousands * 1000 * scale]
            found[f"Ratio_{direction}_Above_{thousands}k"] = ratio(len(large), len(flows))
    for name in CHANNELS:
        used = [row for row in debits if row.channel == name.lower()]
        found[f"Val_{name}"] = value(used)
        found[f"Num_{name}"] = len(used)
        found[f"Ave_{name}"] = ratio(value(used), months_with(used))
        found[f"Num_{name}_Months"] = months_with(used) / horizon
        found[f"Time_Since_{name}"] = (
            (as_of - max(row.month for row in used)) / horizon if used else 1
        )
        found[f"{name}_Perc"] = ratio(value(used), value(debits))
        found[f"{name}_NumPerc"] = ratio(len(used), len(debits))
    found["Val_Other"] = value(row for row in debits if row.type in ("loan", "other"))
    found["Other_Perc"] = ratio(found["Val_Other"], value(debits))
    for name, event in zip(("InsufFunds", "DO_InsufFunds", "DO_Dispute"), EVENTS, strict=True):
        found[name] = sum(row.type == event for row in rows)
    found["Naedo"] = sum(row.type == "naedo" for row in debits)
    loans = [row for row in rows if row.type == "loan"]
    found["Num_Loan"] = len(loans)
    found["Num_Loan_Months"] = months_with(loans) / horizon
    return found


def cash_features(rows, opening, scale):
    cash = [row for row in debits_of(rows) if row.type == "cw"]
    card = [row for row in debits_of(rows) if row.type == "pos"]
    found = {
        "Ratio_CW_POS": ratio(value(cash), max(value(card), scale)),
        "CW_Util": ratio(value(cash), max(opening, 0) + value(credits_of(rows))),
    }
    for percent in (90, 80, 70):
        sweeps = [row for row in cash if -row.amount * 100 >= percent * (row.balance - row.amount)]
        found[f"CSWEEP_P{percent}_NumPerc"] = ratio(len(sweeps), len(cash))
    return found


def daily_balances(rows, window):
    """The client's balance as the window opens, and at the close of each of its days."""
    start, end = first_day(window[0]), first_day(window[-1] + 1)
    days = [start + timedelta(offset) for offset in range((end - start).days)]
    opening, closing = 0, dict.fromkeys(days, 0)
    for account in {row.account_id for row in rows}:
        posted = [row for row in rows if row.account_id == account]
        first = posted[0]
        last_of_day = {row.timestamp.date(): row.balance for row in posted}
        earlier = [row.balance for row in posted if row.timestamp.date() < start]
        balance = earlier[-1] if earlier else first.balance - first.amount
        if first.month <= window[0]:
            opening += balance
        for day in days:
            balance = last_of_day.get(day, balance)
            if month_of(day) >= first.month:
                closing[day] += balance
    return opening, closing


def balance_features(closing, window, scale):
    positive = [balance for balance in closing.values() if balance > 0]
    found = {"Avg_Dep_Bal": ratio(sum(positive), len(positive))}
    for limit in (10, 100, 500, 1000, 2500, 5000, 10000, 20000, 50000):
        above = sum(balance > limit * scale for balance in closing.values())
        found[f"Ave_Days_Above_{limit}"] = ratio(above, len(positive))

    positive_days = defaultdict(dict)
    for day, balance in closing.items():
        if balance > 0:
            positive_days[month_of(day)][day] = balance
    gaps, spells = [], {90: [], 75: [], 50: [], 25: []}
    for month, days in positive_days.items():
        peak = max(days.values())
        gaps.append(ratio(peak - min(days.values()), peak))
        peak_day = min(day for day, balance in days.items() if balance == peak)
        ahead = [day for day in closing if day > peak_day and month_of(day) <= month + 1]
        for percent, lengths in spells.items():
            spent = [day for day in ahead if closing[day] * 100 <= (100 - percent) * peak]
            if spent:
                lengths.append(min((spent[0] - peak_day).days, 30))
            elif month != window[-1]:
                lengths.append(30)
    found["Dep_Bal_Spend_Ratio"] = fmean(gaps) if gaps else 0
    for percent, lengths in spells.items():
        found[f"AVG_TTSB{percent}"] = fmean(lengths) if lengths else 30
    return found
