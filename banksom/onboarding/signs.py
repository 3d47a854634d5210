"""How a file says which way the money went. The balances decide where there are any."""

import re
from collections import Counter
from dataclasses import dataclass, field

import pandas as pd

from banksom.ledger.words import (
    CODE_COLUMN,
    CREDIT_CODES,
    CREDIT_WORDS,
    DEBIT_CODES,
    MERCHANT_COLUMN,
    NO_DIRECTION,
    UNMISTAKABLE_CODES,
    YES,
    first_word,
    suggest_type,
    words_of,
)
from banksom.onboarding.categories import has_merchant_codes
from banksom.onboarding.columns import Columns
from banksom.onboarding.draft import Setting

MIN_EVIDENCE = 10
CLEAR = 0.9
FEW_KINDS = 6
INCOME_WORDS = "salary, wage, wages, payroll, pension, income, repayment, received, top up, load"
SPENDING = ("pos", "cnp", "cw", "fee", "do", "so", "air", "elec")


@dataclass(frozen=True)
class Signs:
    source: list[Setting] = field(default_factory=list)
    direction: list[Setting] = field(default_factory=list)
    column: str | None = None
    is_confirmed: bool = False
    """By marks, balances, merchants or headers, so that a lack of credits is no misreading."""


def guess_signs(columns: Columns, codes: dict[str, Counter[str]], categories: list[str]) -> Signs:
    """`codes` counts the cells of the `categories` columns and those with few different ones."""
    if "amount" not in columns.money:
        return Signs(is_confirmed=not columns.doubts.keys() & {"debit", "credit"})
    # An amount that is marked Cr or Dr needs no setting, so only the others count.
    marks = set(columns.marked_sides) - {0}
    is_bare = (columns.marked_sides == 0) & (columns.money["amount"].fillna(0) != 0)
    amounts, votes = columns.money["amount"][is_bare], _balance_votes(columns)[is_bare]
    cells = {name: columns.text[name][is_bare].fillna("").str.lower() for name in codes}
    if amounts.empty:
        return Signs(is_confirmed=bool(marks))
    are_purchases = _are_purchases(columns, codes, categories)
    # Among purchases, a cost centre called Income is no credit.
    candidates = [
        _by_direction(name, cells[name], counts, amounts, votes)
        for name, counts in codes.items()
        if _is_plain(counts) or not (marks or (are_purchases and len(counts) > FEW_KINDS))
    ]
    if scored := [candidate for candidate in candidates if candidate]:
        return max(scored, key=lambda candidate: candidate[0])[1]
    if len(marks) == 1 and (amounts > 0).mean() > 0.5:
        value, side = ("outflow", "credits") if 1 in marks else ("inflow", "debits")
        return Signs([Setting("positive", value, f"only {side} are marked")], is_confirmed=True)
    is_spending = pd.Series(are_purchases, index=amounts.index)
    for name, counts in codes.items():
        debits = () if NO_DIRECTION.search(words_of(name)) or not _is_plain(counts) else DEBIT_CODES
        spending = [code.lower() for code in counts if suggest_type(code)[0] in SPENDING]
        is_spending |= cells[name].isin([*spending, *debits])
    line = _positive(amounts, votes, is_spending)
    # Rows without an amount may have theirs in a column that was not recognised.
    has_amounts = (columns.money["amount"].fillna(0) == 0).mean() < 0.02
    has_proof = votes.abs().sum() >= MIN_EVIDENCE or is_spending.all() or (amounts < 0).all()
    return Signs([line], is_confirmed=bool(line.is_sure and has_amounts and has_proof))


def _are_purchases(columns: Columns, codes: dict[str, Counter[str]], categories: list[str]) -> bool:
    """Whether nearly every row has a merchant code, or is a card's and says what it bought."""
    names = [name for name in categories if has_merchant_codes(codes[name])]
    if columns.is_by_card:
        names = categories + [n for n in columns.free if MERCHANT_COLUMN.search(words_of(n))]
    is_purchase = (columns.text[names].fillna("0") != "0").any(axis="columns")
    for name in categories[:1]:
        income = [code.lower() for code in codes[name] if first_word(code, INCOME_WORDS)]
        is_purchase &= ~columns.text[name].str.lower().isin(income) | (columns.money["amount"] < 0)
    return bool(is_purchase.mean() > 0.98)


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


def _positive(
    amounts: "pd.Series[float]", votes: "pd.Series[int]", is_spending: "pd.Series[bool]"
) -> Setting:
    if not (amounts < 0).any():
        count = votes.abs().sum()
        if is_spending.all() or (count >= MIN_EVIDENCE and (votes < 0).sum() > CLEAR * count):
            return Setting("positive", "outflow", "all the rows are debits")
        note = "no amount is negative and no column gives a direction: are all the rows debits?"
        return Setting("positive", "outflow", note, is_sure=False)
    if votes.abs().sum() >= MIN_EVIDENCE:
        inflow = (votes > 0).sum() / votes.abs().sum()
        reason, is_sure = "as the balances show", max(inflow, 1 - inflow) > CLEAR
    elif is_spending.sum() >= MIN_EVIDENCE:
        inflow = (amounts[is_spending] < 0).mean()
        reason, is_sure = "as the payments show", max(inflow, 1 - inflow) > CLEAR
        if _looks_unsigned(amounts) and not is_spending.all():
            reason, is_sure = "but the negative amounts are too few to be all the credits", False
    else:
        inflow = 1 if (amounts > 0).mean() < 0.75 else 0
        is_sure = (amounts > 0).mean() < 0.5
        reason = f"{(amounts > 0).mean():.0%} of the rows are positive; most should be debits"
    return Setting("positive", "inflow" if inflow >= 0.5 else "outflow", reason, bool(is_sure))


def _looks_unsigned(amounts: "pd.Series[float]") -> bool:
    """Money in and money out are about equal, and reversals are a small part of either."""
    is_negative = amounts < 0
    is_little = -amounts[is_negative].sum() < amounts[~is_negative].sum() / 4
    return bool(is_negative.mean() <= 0.02 or (is_little and is_negative.mean() < 1 / 3))


def _is_plain(counts: Counter[str]) -> bool:
    """Whether the codes only say debit and credit. An empty one may stand for either."""
    codes = {code.lower() for code in counts if code}
    has_enough = len(codes) > 1 or bool(codes & UNMISTAKABLE_CODES)
    return has_enough and codes <= CREDIT_CODES | DEBIT_CODES


def _flag_meanings(name: str, counts: Counter[str]) -> dict[str, str]:
    """What yes and no stand for in a column such as is_credit."""
    match = re.fullmatch("(?:is )?(credit|debit)(?: (?:flag|ind|indicator))?", words_of(name))
    if not match or len(counts) != 2 or not any(code.lower() in YES for code in counts):
        return {}
    other = "debit" if match[1] == "credit" else "credit"
    return {code: match[1] if code.lower() in YES else other for code in counts}


def _by_direction(
    name: str,
    cells: "pd.Series[str]",
    counts: Counter[str],
    amounts: "pd.Series[float]",
    votes: "pd.Series[int]",
) -> tuple[tuple[float, ...], Signs] | None:
    """This column as the direction, with a score; more is better."""
    meanings = _flag_meanings(name, counts)
    is_plain = _is_plain(counts) or bool(meanings)
    sides: dict[bool, list[str]] = {True: [], False: []}
    unsure, agreeing = [], 0
    for code in counts:
        own = votes[cells == code.lower()]
        is_credit, is_sure = _side(
            meanings.get(code, code), int((own > 0).sum()), int((own < 0).sum())
        )
        if is_plain and not code and len(counts) == 2 and not is_sure:
            is_credit = any(other.lower() in DEBIT_CODES for other in counts)
        sides[is_credit].append(code)
        unsure += [] if is_sure else [code]
        agreeing += (own == (1 if is_credit else -1)).sum()
    if not sides[True] or not sides[False]:
        return None
    if is_plain:
        is_credit_row = cells.isin([code.lower() for code in sides[True]])
        usual_signs = (amounts > 0).groupby(is_credit_row).mean() >= 0.5
        is_unsigned = usual_signs.all() or (amounts < 0).mean() > 0.98
    else:
        is_unsigned = _looks_unsigned(amounts)
    if not is_unsigned:
        return None
    is_named = bool(CODE_COLUMN.search(words_of(name)))
    if votes.abs().sum() >= MIN_EVIDENCE:
        score = agreeing / votes.abs().sum()
        reason = f"agrees with the balances on {score:.0%} of the rows"
        if score < CLEAR and not is_plain:
            return None
    elif NO_DIRECTION.search(words_of(name)):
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
    return rank, Signs([], lines, name, is_confirmed=all(line.is_sure for line in lines))


def _side(code: str, credits: int, debits: int) -> tuple[bool, bool]:
    """Whether a code means money in, and whether that is sure, given the balances' votes."""
    is_plain = code.lower() in CREDIT_CODES | DEBIT_CODES
    # A single letter may stand for something else, such as D for deposit. Cr never does.
    if credits + debits >= (MIN_EVIDENCE if is_plain else 3) and not (is_plain and len(code) > 1):
        return credits > debits, True
    if is_plain:
        return code.lower() in CREDIT_CODES, True
    kind, is_sure = suggest_type(code)
    is_credit = bool(first_word(code, CREDIT_WORDS)) and kind not in SPENDING
    return is_credit, is_sure and (is_credit or kind in SPENDING)
