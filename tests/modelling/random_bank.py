"""A family of banks with known personas, down to their transactions.

The seed also draws the bank's own character: how far clients of one persona differ, which private
habits there are, how strong the seasons are, and how quickly balances return to their level.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from banksom.months import Month
from banksom.settings import Settings
from tests.modelling.random_personas import CATEGORIES, CHANNELS, HOBBIES

FIRST_MONTH = Month.parse("2025-01")
TYPES = (*CHANNELS, "do", "so", "loan")
_TICKETS = np.array([300, 800, 400, 700, 1300, 900, 40, 400, 150, 2500])
_OTHER, _DO, _SO, _LOAN = (TYPES.index(name) for name in ("other", "do", "so", "loan"))
_SAVINGS, _NO_CATEGORY = len(CATEGORIES), len(CATEGORIES) + 1


class RandomBank:
    def __init__(self, table, clients, rng, young=0.0, variety=1.0):
        """A share `young` joins late. `variety` scales how far a persona's clients differ."""
        self.rng, self.size, self.variety = rng, clients, variety
        self.ids = np.array([f"C{number:07}" for number in range(clients)])
        self.personas = of = rng.choice(len(table.shares), clients, p=table.shares)
        self.joins = (rng.random(clients) < young) * rng.integers(1, 9, clients)
        self.season, self.reversion = rng.uniform(0, 0.25), rng.choice([0.05, 0.3, 0.8])

        wealth = self._spread(rng.uniform(0.3, 0.55))
        self.income = table.income[of] * wealth
        self.cushion = table.cushion[of] * self.income * self._spread(rng.uniform(0.5, 1))
        self.side_credits = table.side_credits[of] * self._spread(0.5)
        self.payday = rng.choice([0, 14, 24, 27], clients)
        self.orders = rng.poisson(table.orders[of])
        self.order_size = 0.3 * self.income / (3 + self.orders) * self._spread(0.4)
        payments = table.payments[of] * wealth**0.3 * self._spread(rng.uniform(0.2, 0.4))
        self.rates = payments[:, None] * self._mix(
            table.channels[of], rng.uniform(10, 30) / variety**2
        )
        self.tickets = _TICKETS[: self.rates.shape[1]] * rng.lognormal(0, 0.3, self.rates.shape)

        # Private habits: these go with no persona, and with nothing else.
        self.stops = self._habit(0.15, 0.5) * self.income * rng.uniform(0.05, 0.3)
        self.stops *= self._spread(0.3)
        self.stops_have_category = rng.random() < 0.5
        self.loans = self._habit(0.03, 0.25) * self.income * 0.1 * self._spread(0.3)
        shunned = rng.integers(2, self.rates.shape[1])
        self.rates[:, shunned] *= ~self._habit(0, 0.5)
        tastes = self._mix(table.categories[of], rng.uniform(8, 25))
        hobbies = [self._habit(0.03, 0.3) * 0.08 * self._spread(0.6) for _ in range(HOBBIES)]
        self.tastes = np.column_stack([tastes, *hobbies]).cumsum(axis=1)
        self.prices = rng.lognormal(0, 0.6, len(CATEGORIES))
        self.balances = self.cushion * (self.joins == 0)

    def _spread(self, sigma):
        return self.rng.lognormal(0, self.variety * sigma, self.size)

    def _habit(self, least, most):
        return self.rng.random(self.size) < self.rng.uniform(least, most)

    def _mix(self, weights, concentration):
        """Each client's own shares: Dirichlet in some banks, and logistic normal in others."""
        shares = weights / weights.sum(axis=1, keepdims=True)
        if self.rng.random() < 0.5:
            drawn = self.rng.gamma(concentration * shares)
        else:
            drawn = shares * self.rng.lognormal(0, 3.2 / concentration**0.5, shares.shape)
        return drawn / drawn.sum(axis=1, keepdims=True)

    def write(self, folder, months=12, categories=False):
        """Write a file a month, and return settings under which young accounts are eligible."""
        folder.mkdir(parents=True)
        for number in range(months):
            rows = self._live_month(number)
            rows = rows if categories else rows.drop_columns("category")
            pq.write_table(rows, folder / f"{FIRST_MONTH + number}.parquet")
        eligibility = {"min_inflow": 1, "min_debits": 1, "min_months": 3}
        return Settings.model_validate({"source": {"files": [folder]}, "eligibility": eligibility})

    def _live_month(self, number):
        rng, is_client = self.rng, self.joins <= number
        busy = is_client * (1 + self.season * np.cos(2 * np.pi * (number - 11) / 12))
        counts = rng.poisson(self.rates * busy[:, None] * rng.gamma(10, 0.1, self.rates.shape))
        client, channel = np.divmod(np.arange(counts.size).repeat(counts.ravel()), counts.shape[1])
        tastes = self.tastes[client]
        category = (tastes < tastes[:, -1:] * rng.random((len(client), 1))).sum(axis=1)
        is_purchase = np.isin(channel, [CHANNELS.index("pos"), CHANNELS.index("cnp")])

        fixed = self.orders * self.order_size + self.stops + self.loans
        spare = self.income - fixed + self.reversion * (self.balances - self.cushion)
        level = spare.clip(0.2 * self.income) / (self.rates * self.tickets).sum(axis=1)
        price = np.where(is_purchase, self.prices[category], 1) * self.tickets[client, channel]
        spent = level[client] * price * rng.lognormal(-0.35, 0.7, len(client))
        parts = [(client, channel, -spent, np.where(is_purchase, category, _NO_CATEGORY), None)]

        def monthly(times, kind, amounts, days, category=_NO_CATEGORY):
            who = np.arange(self.size).repeat(times * is_client)
            day = None if days is None else (self.payday[who] + days) % 28
            noise = rng.lognormal(0, 0.03 if days is not None else 0.6, len(who))
            kinds, categories = np.full_like(who, kind), np.full_like(who, category)
            parts.append((who, kinds, amounts[who] * noise, categories, day))

        side = self.side_credits / (self.side_credits + 5)
        monthly(1, _OTHER, self.income * (1 - side), 0)
        extra = 0.84 * self.income * side / self.side_credits
        monthly(rng.poisson(self.side_credits), _OTHER, extra, None)
        monthly(self.orders, _DO, -self.order_size, 2)
        monthly(
            self.stops > 0,
            _SO,
            -self.stops,
            1,
            _SAVINGS if self.stops_have_category else _NO_CATEGORY,
        )
        monthly(self.loans > 0, _LOAN, -self.loans, 3)
        return self._ledger(FIRST_MONTH + number, parts)

    def _ledger(self, month, parts):
        client, kind, amount, category = (np.concatenate([p[i] for p in parts]) for i in range(4))
        days = [
            self.rng.integers(0, month.days, len(p[0])) if p[4] is None else p[4] for p in parts
        ]
        second = np.concatenate(days) * 86_400 + self.rng.integers(0, 86_400, len(client))
        order = np.argsort(client * 2**22 + second)
        client, amount = client[order], amount[order].round(2)
        balance = self.balances.round(2)[client] + pd.Series(amount).groupby(client).cumsum()
        self.balances = self.balances.round(2) + np.bincount(client, amount, self.size)
        return pa.table(
            {
                "client_id": pa.array(self.ids).take(client),
                "timestamp": np.datetime64(f"{month}-01", "s") + second[order],
                "amount": amount,
                "balance": balance.to_numpy().round(2),
                "type": pa.array(TYPES).take(kind[order]),
                "category": pa.array([*CATEGORIES, "savings", None]).take(category[order]),
            }
        )
