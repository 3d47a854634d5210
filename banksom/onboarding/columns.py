"""Which column is which, from the headers and a sample of the rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import permutations, product

import pandas as pd

from banksom.errors import BanksomError
from banksom.io.database import Database
from banksom.io.reading.dates import any_dates, timestamp_sql
from banksom.io.reading.layout import column_key
from banksom.io.reading.numbers import CURRENCY, AmbiguousError, find_mark, number_sql
from banksom.io.reading.table import Table
from banksom.ledger.mapping import MONEY_FIELDS
from banksom.ledger.words import (
    COLUMN_NAMES,
    CREDIT_CODES,
    DEBIT_CODES,
    MONEY_COLUMN,
    named,
    words_of,
)
from banksom.onboarding.draft import Setting

SAMPLED_ROWS = 50_000
NEARLY_ALL = 0.9
SPARSE_COLUMNS = 50
MASKED = r"[\d -]*[*xX#•]{4}[*xX#• -]*\d{3,6}"

Test = Callable[[str], bool]


@dataclass
class Columns:
    """A file's fields, and all the rows of some of its clients."""

    names: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    text: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By header."""
    money: pd.DataFrame = field(default_factory=pd.DataFrame)
    """By field."""
    marked_sides: pd.Series = field(default_factory=pd.Series)
    """1 where the amount is marked Cr, -1 for Dr, and else 0."""
    is_by_card: bool = False
    """Each card is a client."""

    @property
    def free(self) -> list[str]:
        return [name for name in self.text.columns if name not in self.names.values()]

    def varies(self, name: str) -> bool:
        """Whether a column differs between the rows of one account, as far as the sample tells."""
        owner = self.names.get("account_id", self.names["client_id"])
        owners = self.text[owner].nunique(dropna=False)
        pairs = len(self.text[[owner, name]].drop_duplicates())
        return pairs > owners or len(self.text) < 2 * owners

    def is_direction(self, name: str) -> bool:
        codes = set(self.text[name].dropna().str.lower().unique())
        return bool(codes) and codes <= CREDIT_CODES | DEBIT_CODES

    def settings(self) -> list[Setting]:
        lines = [
            Setting(key, name, self.doubts.get(key, ""), is_sure=key not in self.doubts)
            for key, name in self.names.items()
        ]
        # A column that bears a field's name would be used unless it is switched off.
        headers = {column_key(name) for name in self.text.columns}
        return lines + [
            Setting(key, "", f"the column {key} does not look like one", is_sure=False)
            for key in ("account_id", "transaction_id", "balance", "category")
            if key in headers - {*self.names, column_key(self.names["client_id"])}
        ]


def guess_columns(db: Database, table: Table, usable: set[str]) -> Columns:
    """`usable` has the keys of the headers that all the files share."""
    guesser = _Guesser(db, table, [name for name in table.header if column_key(name) in usable])
    return guesser.guess()


def _rank(header: str, role: str) -> int | None:
    return next((rank for rank, _ in named([header], role)), None)


class _Guesser:
    def __init__(self, db: Database, table: Table, headers: list[str]) -> None:
        self.db, self.table = db, table
        self.free = [name for name in headers if name and table.header.count(name) == 1]
        self.found = Columns()
        self._read("sampled_cells")

    def guess(self) -> Columns:
        self._require("timestamp", self._is_date)
        self._pick("time", lambda name: self._share(name, r"\d\d?:\d\d(:[\d.]+)?( ?[AP]M)?") > 0.9)
        if not (
            self._pick_debit_and_credit()
            or self._pick("amount", self._is_number)
            or self._pick("debit", lambda name: _rank(name, "debit") == 0 and self._is_number(name))
        ):
            self._pick("balance", self._is_number)
            self._require("amount", self._is_number)
        self._pick_client()
        self._sample_clients()
        if "balance" not in self.found.names:
            self._pick("balance", self._is_number)
        self._pick_balance_direction()
        self._pick("account_id", self._is_owned)
        self._pick("transaction_id", self._is_unique)
        self._pick_currency()
        names = self.found.names
        self.found.money = pd.DataFrame(
            {key: self._numbers(names[key]) for key in MONEY_FIELDS if key in names}
        )
        if "balance_direction" in names:
            is_overdrawn = self.found.text[names["balance_direction"]].str.lower().isin(DEBIT_CODES)
            balances = self.found.money["balance"]
            self.found.money["balance"] = balances.mask(is_overdrawn, -balances.abs())
        if "amount" in names:
            side = f"coalesce(marked_side({self.table.text(self._index(names['amount']))}), 0)"
            self.found.marked_sides = self._select(side)
        self.found.names = {key: names[key] for key in COLUMN_NAMES if key in names}
        return self.found

    def _pick(self, role: str, fits: Test, by: str | None = None) -> bool:
        ranked = [(rank, name) for rank, name in named(self.free, by or role) if fits(name)]
        if not ranked:
            return False
        (rank, name), *others = ranked
        is_hint = rank and COLUMN_NAMES[by or role][rank].startswith(("(?!", ".*"))
        if others and (is_hint or others[0][0] == rank or (rank and role != "amount")):
            self.found.doubts[role] = f"or {', '.join(name for _, name in others)}"
        elif is_hint:
            self.found.doubts[role] = "its name is only a hint"
        self._take(role, name)
        return True

    def _pick_client(self) -> None:
        if self._pick("client_id", lambda n: self._is_filled(n) and not self._is_money(n)):
            return
        text = self.found.text
        cards = [name for _, name in named(self.free, "card") if self._repeats(name)]

        def holds_cards(name: str) -> bool:
            """Unlike the account in the books that a purchase is charged to."""
            pairs = len(text[[name, *cards[:1]]].drop_duplicates())
            return not cards or pairs * NEARLY_ALL <= text[cards[0]].nunique()

        if self._pick("client_id", lambda n: self._is_filled(n) and holds_cards(n), "account_id"):
            self.found.doubts["client_id"] = "no client column, so each account is a client"
        elif self._pick("client_id", cards.__contains__, by="card"):
            self.found.doubts["client_id"] = "no client column, so each card is a client"
        else:
            self._require("client_id", self._could_be_client)
        client = self.found.names["client_id"]
        self.found.is_by_card = client in cards or self._share(client, MASKED) > NEARLY_ALL

    def _pick_currency(self) -> None:
        """Cards have a billed and an original amount, each with its own currency."""
        kind = words_of(self.found.names.get("amount", "")).partition(" ")[0]
        own = rf"{kind} (currency|ccy|curr?)( code)?"
        if names := [name for name in self.free if re.fullmatch(own, words_of(name))]:
            self._take("currency", names[0])
        elif kind not in ("billing", "billed"):
            self._pick("currency", lambda name: True)

    def _pick_debit_and_credit(self) -> bool:
        """Two columns of money that share the rows out between them."""
        text = self.found.text
        is_used = {name: text[name].str.contains("[1-9]").to_numpy() for name in self.free}
        sparse = [name for name in self.free if 0 < is_used[name].mean() < 0.99][:SPARSE_COLUMNS]
        debits, credits = ([name for _, name in named(self.free, s)] for s in ("debit", "credit"))
        amounts = [name for rank, name in named(self.free, "amount") if rank < 3]
        # Where the names do not tell the two apart, the debits are the more frequent.
        by_contents = sorted(
            permutations(sparse, 2),
            key=lambda p: (p[0] not in debits and p[1] not in credits, -is_used[p[0]].sum()),
        )
        for debit, credit in [*product(debits, credits), *by_contents]:
            is_named = debit in debits and credit in credits
            is_flags = text[debit].nunique() + text[credit].nunique() <= 4
            has_amount = bool({*amounts} - {debit, credit})
            if (
                (is_used[debit] ^ is_used[credit]).mean() > (0.5 if is_named else NEARLY_ALL)
                and not (has_amount and (is_flags or not is_named))
                and all(self._is_number(n) or not is_used[n].any() for n in (debit, credit))
            ):
                for role, name in (("debit", debit), ("credit", credit)):
                    self._take(role, name)
                    if _rank(name, role) != 0:
                        self.found.doubts[role] = "each row fills this column or the other"
                return True
        return False

    def _pick_balance_direction(self) -> None:
        """A column of Cr and Dr that names the balance, or follows it and is not the amount's."""
        found = self.found
        if "balance" not in found.names or self._pick("balance_direction", found.is_direction):
            return
        marks = [name for name in self.free if found.is_direction(name)]
        for name in marks:
            if self._index(name) != self._index(found.names["balance"]) + 1:
                continue
            if "debit" in found.names:
                is_debit = self._numbers(found.names["debit"]).fillna(0) != 0
            else:
                is_debit = self._numbers(found.names["amount"]) < 0
            agreeing = (found.text[name].str.lower().isin(DEBIT_CODES) == is_debit).mean()
            if len(marks) > 1 or (is_debit.mean() > 0.5 and agreeing < NEARLY_ALL):
                found.doubts["balance_direction"] = "a balance beside Dr is taken as overdrawn"
                self._take("balance_direction", name)

    def _require(self, role: str, fits: Test) -> None:
        if self._pick(role, fits):
            return
        # A row number would pass for an amount or a client, so columns that repeat come first.
        names = sorted(filter(fits, self.free), key=lambda name: not self._repeats(name))
        if role == "amount":
            names.sort(key=lambda name: -self._share(name, r"-.*|.*[.,]\d\d?") // 0.2)
        if role == "client_id":
            names.sort(key=lambda name: self._share(name, MASKED) < NEARLY_ALL)
        if not names:
            raise BanksomError(
                f"{self.table.name} has no column that could be the {role}. Transactions need a "
                "header row, a client or account, a date and an amount."
            )
        others = f"; or {', '.join(names[1:4])}" if names[1:] else ""
        self.found.doubts[role] = f"chosen by its contents{others}"
        self._take(role, names[0])

    def _take(self, role: str, name: str) -> None:
        self.found.names[role] = name
        self.free.remove(name)

    def _read(self, rows: str) -> None:
        self.db.connection.execute(f"create or replace temp table studied as from {rows}")
        names = [
            name for name in self.table.header if name in {*self.free, *self.found.names.values()}
        ]
        cells = ", ".join(self.table.text(self._index(name)) for name in names)
        frame = self.db.connection.table("studied").select(cells).df()
        self.found.text = frame.set_axis(names, axis="columns").astype("str")

    def _sample_clients(self) -> None:
        client = self.table.text(self._index(self.found.names["client_id"]))
        stride = 1 + self.table.rows // SAMPLED_ROWS
        self._read(f"cells where hash({client}) % {stride} = 0 and {client} is not null")
        if self.found.text.empty:
            self._read(f"cells limit {SAMPLED_ROWS}")

    def _index(self, name: str) -> int:
        return self.table.header.index(name)

    def _numbers(self, name: str) -> "pd.Series[float]":
        column = self._index(name)
        try:
            mark = find_mark(self.db, self.table, "studied", [column], CURRENCY)
        except AmbiguousError:
            mark = "."
        return self._select(number_sql(self.table, column, mark, "double", CURRENCY))

    def _select(self, expression: str) -> "pd.Series[float]":
        frame: pd.DataFrame = self.db.connection.table("studied").select(expression).df()
        return frame.iloc[:, 0]

    def _share(self, name: str, pattern: str) -> float:
        cells = self.found.text[name].dropna()
        return float(cells.str.fullmatch(pattern).mean()) if len(cells) else 0

    def _is_number(self, name: str) -> bool:
        with_digits = self.found.text[name].str.contains(r"\d").sum()
        return bool(self._numbers(name).notna().sum() > NEARLY_ALL * with_digits)

    def _is_date(self, name: str) -> bool:
        if self._share(name, r"(?:.*\d){3}.*") < NEARLY_ALL or not self._is_filled(name):
            return False
        column = self._index(name)
        dates = any_dates(self.db, self.table, "studied", column)
        moment = timestamp_sql(self.table, column, dates, None)
        return bool(self._select(moment).count() > NEARLY_ALL * self.found.text[name].count())

    def _is_filled(self, name: str) -> bool:
        rows = self.found.text.notna().any(axis="columns").sum()
        return bool(self.found.text[name].count() > NEARLY_ALL * rows)

    def _repeats(self, name: str) -> bool:
        return self._is_filled(name) and 1 < self.found.text[name].nunique() < len(self.found.text)

    def _is_money(self, name: str) -> bool:
        has_cents = self._share(name, r"\W*\d+([ ,.']\d{3})*[.,](\d?[1-9]|[1-9]0)\W*") > 0.2
        return has_cents or bool(MONEY_COLUMN.search(words_of(name)))

    def _could_be_client(self, name: str) -> bool:
        is_date = named([name], "timestamp") and self._is_date(name)
        return self._repeats(name) and not self._is_money(name) and not is_date

    def _is_owned(self, name: str) -> bool:
        """Unlike the other party's account, a client's own has few owners and many rows."""
        text = self.found.text
        pairs = len(text[[name, self.found.names["client_id"]]].drop_duplicates())
        is_native = column_key(name) == "account_id"
        is_few = pairs <= min(
            2 * text[name].nunique(), 5 * text[self.found.names["client_id"]].nunique()
        )
        return is_native or (self._is_filled(name) and is_few)

    def _is_unique(self, name: str) -> bool:
        rows = self.found.text.dropna(subset=[name]).drop_duplicates()
        return bool(rows[name].nunique() > NEARLY_ALL * len(rows))
