"""The English, and a little of other languages, by which columns and codes are recognised."""

import re

from banksom.catalogue.channels import TYPES

_ID = "( (id|no|nr|num|number|key|code|ref|reference))?"
_SUM = "( ?(amounts?|amt|value|betrag))?( (dr|cr|(?!fee|tax|vat|bal|ind)[a-z]{3}))?"
_DEBITS = (
    "debits?|dr|withdrawals?|withdrawn|(paid|money|cash|funds) out|out|outflows?|outgoings?"
    "|soll|belastung|ausgang|d[eé]bito?|debet|addebiti|cargos?|af"
)
_CREDITS = (
    "credits?|cr|deposits?|deposited|(paid|money|cash|funds) in|in|inflows?|incoming|lodgements?"
    "|haben|gutschrift|eingang|cr[eé]dito?|kredit|accrediti|abonos?|bij"
)
_NO_SIDE = "(?!.*(card|limit|score|rate|count|balance|date))"
_NO_AMOUNT = "(?!.*(debit|credit|balance|fee|foreign|fx|tax|vat))"
_SPEND = "(spend|spending|expense|expenses|expenditure|merchant|purchase)"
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
    "card": [
        f"((masked|purchase|purchasing|procurement|payment|credit|debit|p) )?p?card{_ID}( masked)?"
        "|(masked )?pan|card ?(no|nr|num|number|id|token)|cc (num|number)|kartennummer",
        f"card ?holder( name|{_ID})|(card )?last (4|four)( digits)?",
    ],
    "timestamp": [
        f"{_OWN}?(timestamp|date ?time)|(booked|posted) (at|on)",
        f"({_OWN}|(booking|book|posting|post|posted|entry) )(date|dt|day|time)|buchungs(tag|datum)",
        "date|datum|fecha|data|day|dt|time|ts|when|booked|posted",
        "(?!.*(birth|dob|open|clos|expir|load|extract|report)).*(date|time|datum).*",
    ],
    "time": [f"{_OWN}?time( of day)?|(booking|posting) time|uhrzeit|zeit"],
    "amount": [
        "(billing|billed) (gross )?(amount|amt|value)",
        f"{_OWN}?(amount|amt)( (?!fee|tax|vat)[a-z]{{3}})?",
        f"{_OWN}?(value|val|sum)|betrag|umsatz|montant|importe|importo|bedrag|kwota|castka",
        f"{_NO_AMOUNT}(?!.*(orig|net))(.* )?(amount|amt|betrag)( .*)?",
        f"{_NO_AMOUNT}(.* )?(gross( .*)?|total)",
        f"{_NO_AMOUNT}(.* )?(amount|amt|betrag)( .*)?",
    ],
    "debit": [
        f"{_OWN}?((amount|amt|montant|betrag) )?({_DEBITS}){_SUM}",
        f"{_NO_SIDE}(.* )?({_DEBITS}|payments?|spent|expenses?|charges)( .*)?",
    ],
    "credit": [
        f"{_OWN}?((amount|amt|montant|betrag) )?({_CREDITS}){_SUM}",
        f"{_NO_SIDE}(.* )?({_CREDITS}|receipts?|received|income)( .*)?",
    ],
    "balance": [
        "((running|closing|account|new|end|ending) )?(balance|bal)( after.*)?",
        "saldo|solde|kontostand|zustatek",
        "(?!.*(open|before|old|prev|prior|start))(.* )?(balance|bal|saldo)( .*)?",
    ],
    "balance_direction": ["(.* )?(balance|bal|saldo)( .*)?"],
    "transaction_id": [
        f"{_OWN}(id|no|nr|num|number|key|ref|reference)|(transaction|trans|txn|trx)id",
        "id|uuid|(entry|booking|posting) id",
    ],
    "currency": [f"{_OWN}?(currency|ccy|curr|cur)( code)?|w(ä|ae)hrung|devise|moneda"],
    "category": [
        f"({_OWN}|{_SPEND} )?(category|categories|cat)( (name|desc|description))?"
        "|kategorie|cat[eé]gorie|categor[ií]a",
        f"{_SPEND} (type|class|group)|type of {_SPEND}|k symbol",
        "mcc( (code|group|desc|description))?|merchant (category|cat) (code|group)",
        "(?!.*(client|customer|account|card|product|risk|age|tax|vat))(.* )?(sub)?category( .*)?",
    ],
}
MONEY_COLUMN = re.compile(r"\b(amount|amt|value|total|gross|net|tax|vat|price|fee|balance|rate)\b")
MERCHANT_COLUMN = re.compile(r"\b(merchant|supplier|vendor|retailer|payee|beneficiary)")
CODE_COLUMN = re.compile(
    r"\b(type|kind|code|category|class|operation|channel|method|mode|symbol|purpose|desc"
    r"|description|narrative|narration|details|memo|particulars|text|reason)\b|art$"
)
ABOUT_OTHERS = re.compile(
    r"\b(name|merchant|payee|city|suburb|town|state|country|status|gender|currency|post|zip"
    r"|biller|bank|sort|account|branch|counterparty|mcc|supplier|vendor|beneficiary|vat|tax|cur"
    r"|ccy)\b"
)
SPENDING_WORDS = (
    "groceries, grocery, supermarket, supermarkets, food, restaurant, restaurants, eating, dining, "
    "takeaways, catering, hospitality, travel, transport, fuel, petrol, parking, vehicle, hotel, "
    "hotels, accommodation, subsistence, clothing, shopping, entertainment, leisure, sport, books, "
    "utilities, electricity, rent, insurance, household, health, pharmacy, education, training, "
    "conference, subscriptions, equipment, equip, materials, supplies, stationery, postage, "
    "printing, advertising, furniture, repairs, cleaning, software, computing, electronics, gifts, "
    "charity, gambling, pets, legal, licences"
)
# What a category may reveal, and patterns for the start of a word that says so.
SENSITIVE_WORDS = {
    "health": "health|pharma|chemists?\\b|drug|medic|doctor|dent[ia]|hospitals?\\b|clinic|optic"
    "|therap|psych|nursing|disab|fertility|rehab|counsell?ing|alcohol|liquor|tobacco|apothe|arzt"
    "|gesundheit|sant[eé]\\b|salud\\b|farmac",
    "belief": "religio|church|mosque|synagog|temple|tithe|zakat|worship|faith|halal|kosher|charit"
    "|donation|kirche|spenden?\\b",
    "politics": "politi|unions?\\b|partei|gewerkschaft",
    "sex life": "dating|adult\\b(?! (education|learning|social|care))|escort|erotic|sex|porn|lgbt",
    "gambling": "gambl|casino|bets?\\b|betting|bookmaker|lott[eo]|poker|bingo|wager|glücksspiel",
}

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
CREDIT_CODES = {
    *("c", "cr", "cr.", "crd", "crdt", "credit", "credits", "crédit", "kredit", "k", "+"),
    *("in", "inflow", "incoming", "h", "haben", "bij"),
}
DEBIT_CODES = {
    *("d", "dr", "dr.", "db", "dbt", "dbit", "debit", "debits", "débit", "debet", "-"),
    *("out", "outflow", "outgoing", "s", "soll", "af"),
}
# Those that give a direction even where the other side's code is not seen.
UNMISTAKABLE_CODES = {"cr", "cr.", "crdt", "credit", "dr", "dr.", "dbit", "debit"}
DIRECTION_COLUMN = re.compile(
    f"{_OWN}?(d ?c|c ?d|dr ?cr|cr ?dr|debit credit|credit debit|cdt dbt|direction|movement|sign)"
    "( (ind|indicator|flag|code|mark))?"
)
NO_DIRECTION = re.compile(
    r"\b(card|account|product|funding|method|bal|balance|country|title|gender|sex|grade|rating)\b"
)
_STATUS_COLUMN = re.compile(
    r"(?!.*(account|client|customer|member|user|kyc|marital|loan|card st|merchant|recon|dispute))"
    r"(.*(status|state|sts)|statut|estado|stato|(.* )?(result|outcome))"
    r"( (code|cd|desc|description|text|name))?"
)
BOOKED_WORDS = (
    "booked, book, posted, completed, complete, settled, cleared, executed, processed, approved, "
    "success, successful, succeeded, ok, gebucht"
)
# What a status says of a row that was never booked, or not yet.
UNBOOKED_WORDS = (
    "pending, pdng, pend, unposted, on hold, hold, reserved, scheduled, reverted, reversed, "
    "declined, decline, denied, refused, rejected, rjct, failed, failure, unsuccessful, "
    "cancelled, canceled, void, voided, expired, vorgemerkt, storniert, abgelehnt, en attente, "
    "annulé, pendiente, rechazado"
)
# A column such as is_pending says the same with a yes.
STATUS_FLAG = re.compile(f"(is )?({UNBOOKED_WORDS.replace(', ', '|')})( (flag|ind|indicator))?")
YES = ("1", "1.0", "true", "t", "yes", "y")
CREDIT_WORDS = (
    "salary, wage, wages, payroll, pension, deposit, income, refund, interest, received, in, credit"
)


def words_of(text: str) -> str:
    """`TxnDate`, `TXN_DATE` and `Txn. date` all give `txn date`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).lower()


def named(headers: list[str], role: str) -> list[tuple[int, str]]:
    """The headers that could be this field, each with its rank; 0 is the surest."""
    patterns = COLUMN_NAMES[role]
    ranks = {
        name: next((i for i, p in enumerate(patterns) if re.fullmatch(p, words_of(name))), None)
        for name in headers
    }
    return sorted(((rank, n) for n, rank in ranks.items() if rank is not None), key=lambda x: x[0])


def is_status(header: str) -> bool:
    return any(pattern.fullmatch(words_of(header)) for pattern in (_STATUS_COLUMN, STATUS_FLAG))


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
