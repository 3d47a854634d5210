"""The English, and a little of other languages, by which columns and codes are recognised."""

import re

from banksom.catalogue import TYPES

_ID = "( (id|no|nr|num|number|key|code|ref|reference))?"
_SUM = "( (amount|amt|value))?( [a-z]{3})?"
_OWN = "((transaction|trans|txn|trx|tran|tx|trn) )"
# For each field, patterns for the words of a header, the surest first.
COLUMN_NAMES = {
    "client_id": [
        "client id",
        f"(client|customer|cust|cif|member|party|user|person|holder|kunde|kunden|cliente){_ID}",
        "(client|customer|cust|member|user|kunden) ?(id|no|nr|num|number|nummer)",
        ".*(client|customer|cust).*(id|no|number)",
    ],
    "account_id": [
        "account id",
        f"(account|acct|acc|konto|compte|cuenta){_ID}|iban",
        "(account|acct|acc|konto) ?(id|no|nr|num|number|nummer)",
    ],
    "timestamp": [
        f"{_OWN}?(timestamp|date ?time)|(booked|posted) (at|on)",
        f"({_OWN}|(booking|book|posting|post|posted|entry) )(date|dt|day|time)|buchungs(tag|datum)",
        "date|datum|fecha|data|day|dt|time|ts|when|booked|posted",
        "(?!.*(birth|dob|open|clos|expir|load|extract|report)).*(date|time|datum).*",
    ],
    "time": [f"{_OWN}?time( of day)?|(booking|posting) time|uhrzeit|zeit"],
    "amount": [
        f"{_OWN}?(amount|amt)( (?!fee|tax|vat)[a-z]{{3}})?",
        f"{_OWN}?(value|val|sum)|betrag|umsatz|montant|importe|importo|bedrag|kwota|castka",
        "(?!.*(debit|credit|balance|fee|foreign|orig|fx|tax|vat))(.* )?(amount|amt|betrag)( .*)?",
    ],
    "debit": [f"(amount )?(debits?|dr|withdrawals?|(paid|money) out|out|outflow|soll){_SUM}"],
    "credit": [f"(amount )?(credits?|cr|deposits?|(paid|money) in|in|inflow|haben){_SUM}"],
    "balance": [
        "((running|closing|account|new|end|ending) )?(balance|bal)( after.*)?",
        "saldo|solde|kontostand|zustatek",
        "(?!.*(open|before|old|prev|prior|start))(.* )?(balance|bal|saldo)( .*)?",
    ],
    "transaction_id": [
        f"{_OWN}(id|no|nr|num|number|key|ref|reference)|(transaction|trans|txn|trx)id",
        "id|uuid|(entry|booking|posting) id",
    ],
    "currency": [f"{_OWN}?(currency|ccy|curr|cur)( code)?|w(ä|ae)hrung|devise|moneda"],
}
CODE_COLUMN = re.compile(
    r"\b(type|kind|code|category|class|operation|channel|method|mode|symbol|purpose|desc"
    r"|description|narrative|narration|details|memo|particulars|text|reason)\b|art$"
)
ABOUT_OTHERS = re.compile(
    r"\b(name|merchant|payee|city|suburb|town|state|country|status|gender|currency|post|zip"
    r"|biller|bank|sort|account|branch|counterparty|mcc)\b"
)

# The first that fits wins, so an ATM fee is a fee and a card withdrawal is a withdrawal.
TYPE_WORDS = {
    "interest": "interest",
    "fee": "fee, fees, charge, charges, commission, penalty, statement",
    "do_dispute": "dispute, disputed",
    "do_insuf_funds": "unpaid debit order, returned debit order, unpaid direct debit, "
    "returned direct debit",
    "insuf_funds": "insufficient funds, nsf, declined",
    "own_transfer": "own transfer, own account, own accounts, internal transfer, between accounts",
    "naedo": "naedo",
    "loan": "loan, loans, mortgage",
    "air": "airtime, mobile top up, mobile recharge",
    "elec": "electricity",
    "do": "debit order, direct debit",
    "so": "stop order, standing order",
    "cnp": "cnp, card not present, ecommerce, e commerce, online purchase, online card, "
    "online shopping, internet purchase",
    "branch": "branch, teller, counter",
    "cw": "atm, withdrawal, withdrawals, withdraw, cash out, cash",
    "ussd": "ussd, phone bank, phone banking",
    "app": "app, mobile banking, mobile",
    "inet": "inet, internet, online, web",
    "pos": "pos, point of sale, card, purchase, purchases, contactless",
    "other": "salary, wage, wages, payroll, pension, deposit, income, refund, other",
}
# Words that suggest a type without settling it.
WEAK_WORDS = {
    *("statement", "declined", "dispute", "disputed", "cash", "phone bank", "mobile", "online"),
    *("web", "card", "counter", "electricity", "charge", "mortgage"),
}
CREDIT_CODES = {*("c", "cr", "crdt", "credit", "credits", "+"), *("in", "inflow", "incoming", "h")}
DEBIT_CODES = {
    *("d", "dr", "db", "dbit", "debit", "debits", "-"),
    *("out", "outflow", "outgoing", "s"),
}
CREDIT_WORDS = (
    "salary, wage, wages, payroll, pension, deposit, income, refund, interest, received, in, credit"
)


def words_of(text: str) -> str:
    """`TxnDate`, `TXN_DATE` and `Txn. date` all give `txn date`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).lower()


def first_word(code: str, listed: str) -> str | None:
    padded = f" {words_of(code)} "
    return next((word for word in listed.split(", ") if f" {word} " in padded), None)


def suggest_type(code: str) -> tuple[str, bool]:
    """The type that a code's words point to, or "", and whether that is sure."""
    if code.lower() in TYPES:
        return code.lower(), True
    if first_word(code, "deposit") and not first_word(code, "fee, charge, interest"):
        return "other", True
    for kind, listed in TYPE_WORDS.items():
        if word := first_word(code, listed):
            return kind, word not in WEAK_WORDS or words_of(code).startswith("card p")
    return "", False
