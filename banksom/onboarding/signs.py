"""How a file says which way the money went. The balances decide where there are any."""

from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from banksom.onboarding.columns import Columns
from banksom.onboarding.draft import Setting
from banksom.onboarding.words import (
    CODE_COLUMN,
    CREDIT_CODES,
    CREDIT_WORDS,
    DEBIT_CODES,
    first_word,
    suggest_type,
    words_of,
)

MIN_EVIDENCE = 10
CLEAR = 0.9
SPENDING = ("pos", "cnp", "cw", "fee", "do", "so", "air", "elec")


@dataclass(frozen=True)
class Signs:
    source: list[Setting] = field(default_factory=list)
    direction: list[Setting] = field(default_factory=list)
    column: str | None = None


def guess_signs(columns: Columns, codes: dict[str, Counter[str]]) -> Signs:
    """`codes` counts the cells of each column that has few different ones."""
    if "amount" not in columns.money:
        return Signs()
    amounts = columns.money["amount"]
    votes = _balance_votes(columns)
    if (amounts < 0).mean() > 0.02:
        return _signed(columns, codes, votes)
    candidates = [_by_direction(columns, name, counts, votes) for name, counts in codes.items()]
    if scored := [candidate for candidate in candidates if candidate]:
        return max(scored, key=lambda candidate: candidate[0])[1]
    if (amounts < 0).any():
        return _signed(columns, codes, votes)
    note = "no amount is negative and no column gives a direction: are all the rows debits?"
    is_sure = votes.abs().sum() >= MIN_EVIDENCE and (votes < 0).sum() > CLEAR * votes.abs().sum()
    return Signs(
        [Setting("positive", "outflow", "all the rows are debits" if is_sure else note, is_sure)]
    )


def _balance_votes(columns: Columns) -> "pd.Series[int]":
    """1 for a row whose amount was added to an earlier balance, -1 if it was taken off, else 0."""
    money = columns.money
    if "balance" not in money:
        return pd.Series(0, index=money.index)
    account = columns.text[columns.names.get("account_id", columns.names["client_id"])]
    balances = set(
        zip(account, money["balance"].dropna().round(2).reindex(money.index), strict=True)
    )
    added, taken = (
        pd.Series([pair in balances for pair in zip(account, before.round(2), strict=True)])
        for before in (money["balance"] - money["amount"], money["balance"] + money["amount"])
    )
    return added.astype(int) - taken.astype(int)


def _signed(columns: Columns, codes: dict[str, Counter[str]], votes: "pd.Series[int]") -> Signs:
    amounts = columns.money["amount"]
    if votes.abs().sum() >= MIN_EVIDENCE:
        inflow = (votes > 0).sum() / votes.abs().sum()
        reason, is_sure = "as the balances show", max(inflow, 1 - inflow) > CLEAR
    else:
        is_spending = pd.Series(False, index=amounts.index)
        for name, counts in codes.items():
            is_spending |= columns.text[name].isin(
                [c for c in counts if suggest_type(c)[0] in SPENDING]
            )
        if is_spending.sum() >= MIN_EVIDENCE:
            inflow = (amounts[is_spending] < 0).mean()
            reason, is_sure = "as the payments and fees show", max(inflow, 1 - inflow) > CLEAR
        else:
            inflow = 1 if (amounts > 0).mean() < 0.75 else 0
            is_sure = (amounts > 0).mean() < 0.5
            reason = f"{(amounts > 0).mean():.0%} of the rows are positive; most should be debits"
    value = "inflow" if inflow >= 0.5 else "outflow"
    return Signs([Setting("positive", value, reason, bool(is_sure))])


def _by_direction(
    columns: Columns, name: str, counts: Counter[str], votes: "pd.Series[int]"
) -> tuple[tuple[float, ...], Signs] | None:
    """This column as the direction, with a score; more is better."""
    cells = columns.text[name].fillna("").str.lower()
    sides: dict[bool, list[str]] = {True: [], False: []}
    unsure, agreeing = [], 0
    for code in counts:
        own = votes[cells == code.lower()]
        is_credit, is_sure = _side(code, int((own > 0).sum()), int((own < 0).sum()))
        sides[is_credit].append(code)
        unsure += [] if is_sure else [code]
        agreeing += (own == (1 if is_credit else -1)).sum()
    if not sides[True] or not sides[False]:
        return None
    is_plain = all(code.lower() in CREDIT_CODES | DEBIT_CODES for code in counts if code)
    is_plain &= "" not in counts or len(counts) > 2
    is_named = bool(CODE_COLUMN.search(words_of(name)))
    if votes.abs().sum() >= MIN_EVIDENCE:
        score = agreeing / votes.abs().sum()
        reason = f"agrees with the balances on {score:.0%} of the rows"
        if score < CLEAR and not is_plain:
            return None
    elif is_plain or is_named or len(unsure) < len(counts) / 2:
        score = 1 if is_plain or (not unsure and len(counts) == 2) else 0.5
        reason = "judged by the words of its codes"
    else:
        return None
    lines = [Setting("column", name, reason, bool(score > 0.97))]
    for key, listed in (("credit", sides[True]), ("debit", sides[False])):
        doubtful = [code for code in listed if code in unsure]
        note = ", ".join(f"{code or 'empty'} {counts[code]:,}" for code in listed) + " rows"
        note += f"; not sure of {', '.join(map(repr, doubtful))}" if doubtful else ""
        lines.append(Setting(key, listed, note, is_sure=not doubtful))
    rank = (is_plain, round(score, 2), "" not in counts, is_named, -len(counts))
    return rank, Signs([], lines, name)


def _side(code: str, credits: int, debits: int) -> tuple[bool, bool]:
    """Whether a code means money in, and whether that is sure, given the balances' votes."""
    is_plain = code.lower() in CREDIT_CODES | DEBIT_CODES
    if credits + debits >= (MIN_EVIDENCE if is_plain else 3):
        return credits > debits, True
    if is_plain:
        return code.lower() in CREDIT_CODES, True
    kind, is_sure = suggest_type(code)
    is_credit = bool(first_word(code, CREDIT_WORDS)) and kind not in SPENDING
    return is_credit, is_sure and (is_credit or kind in SPENDING)
