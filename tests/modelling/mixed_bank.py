"""A synthetic bank that goes straight to features, built unlike `banksom.simulation` on purpose.

Its personas are drawn at random, so no recipe can be tuned to them. A persona sets the odds of
taking up each channel, a Dirichlet mix of the channels, and lognormal incomes and balances.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from banksom.catalogue import STANDARD
from banksom.catalogue.channels import CHANNELS

# For the channels in the catalogue's order, then "other".
UPTAKE = np.array([0.5, 0.35, 0.2, 0.8, 0.25, 0.97, 0.95, 0.08, 0.15, 0.45, 0.75, 0.8])
USE = np.array([2, 3, 2, 3, 1, 5, 12, 1, 0.4, 2, 6, 2])
TICKET = np.array([300, 600, 900, 400, 400, 700, 220, 300, 1500, 100, 25, 400])


@dataclass
class MixedBank:
    clients: int = 2000
    seed: int = 0
    months: int = 12
    shares: tuple = (0.3, 0.25, 0.2, 0.15, 0.1)
    separation: float = 1.0
    """0 gives a bank with no personas: one cloud, stretched by income."""

    def __post_init__(self):
        rng = np.random.default_rng(self.seed)
        n, shape = self.clients, (self.months, self.clients, len(USE))
        traits = self.separation * rng.normal(size=(len(self.shares), 3 * len(USE) + 3))
        self.ids = np.array([f"C{i:07}" for i in range(n)])
        self.personas = rng.choice(len(self.shares), n, p=self.shares)
        uptake, use, ticket, own = np.split(traits[self.personas], [12, 24, 36], axis=1)

        income = 0.3 * own[:, 0] + 0.55 * rng.normal(size=n)
        takes_up = rng.random(uptake.shape) < expit(np.log(UPTAKE / (1 - UPTAKE)) + 1.5 * uptake)
        mix = rng.gamma(1 + USE * np.exp(0.6 * use)) * np.where(takes_up, 1, 0.005)
        debits = 35 * np.exp(0.5 * income + 0.25 * rng.normal(size=n))
        rate = debits[:, None] * mix / mix.sum(axis=1, keepdims=True)
        self.counts = rng.poisson(rate * rng.gamma(6, 1 / 6, shape))
        self.ticket = TICKET * np.exp(
            0.2 * ticket + 0.5 * income[:, None] + 0.4 * rng.normal(size=ticket.shape)
        )
        self.values = rng.gamma(2.0 * self.counts, self.ticket / 2)
        self.credits = 1 + rng.poisson(rng.gamma(2, 1, n), shape[:2])
        self.inflow = self.values.sum(axis=2) * rng.lognormal(0, 0.15, shape[:2]) + 2000
        thrift = 0.5 * own[:, 1] + 0.9 * rng.normal(size=n)
        self.balance = np.exp(7 + income + thrift + 0.4 * rng.normal(size=shape[:2]))
        self.days = expit(thrift - 1 + 0.6 * rng.normal(size=shape[:2]))
        strain = np.exp(0.8 * own[:, 2] - 0.6 * thrift + rng.normal(size=n) - 2.5)
        self.events = rng.poisson(strain[:, None] * [1, 1, 0.5, 3, 2], (*shape[:2], 5))
        self.sweeps = rng.binomial(self.counts[..., 5], expit(-2 - thrift))

    def features(self, horizon, last=None):
        """The window that ends after `last` months, with columns named without their horizon."""
        window = slice((last or self.months) - horizon, last or self.months)
        counts, values, inflow = self.counts[window], self.values[window], self.inflow[window]
        number, value, used = counts.sum(axis=0), values.sum(axis=0), (counts > 0).sum(axis=0)
        debits, spent = number.sum(axis=1).clip(1), value.sum(axis=1).clip(1)
        credits, balance = self.credits[window], self.balance[window]
        since = np.where(used > 0, (counts > 0)[::-1].argmax(axis=0) / horizon, 1)
        out = {
            "Val_Ct_Tran": inflow.sum(axis=0),
            "Num_Ct_Tran": credits.sum(axis=0),
            "Ave_Ct": inflow.mean(axis=0),
            "Val_Dt_Tran": spent,
            "Num_Dt_Tran": debits,
            "Ave_Dt": spent / horizon,
            "Val_Other": value[:, -1],
            "Other_Perc": value[:, -1] / spent,
            "Ratio_CW_POS": value[:, 5] / value[:, 6].clip(1),
            "CW_Util": value[:, 5] / (balance[0] + inflow.sum(axis=0)),
            "Avg_Dep_Bal": balance.mean(axis=0),
            "Dep_Bal_Spend_Ratio": 1 - (self.days[window] ** 3).mean(axis=0),
            "Num_Loan_Months": (self.events[window, :, 4] > 0).mean(axis=0),
        }
        for i, z in enumerate(CHANNELS):
            out[f"Val_{z}"], out[f"Num_{z}"] = value[:, i], number[:, i]
            out[f"Ave_{z}"] = value[:, i] / used[:, i].clip(1)
            out[f"Num_{z}_Months"], out[f"Time_Since_{z}"] = used[:, i] / horizon, since[:, i]
            out[f"{z}_Perc"], out[f"{z}_NumPerc"] = value[:, i] / spent, number[:, i] / debits
        for i, name in enumerate(
            ["InsufFunds", "DO_InsufFunds", "DO_Dispute", "Naedo", "Num_Loan"]
        ):
            out[name] = self.events[window, :, i].sum(axis=0)
        for percent in (90, 80, 70):
            swept = self.sweeps[window].sum(axis=0) / number[:, 5].clip(1)
            out[f"CSWEEP_P{percent}_NumPerc"] = swept ** (percent / 80)
        for percent in (90, 75, 50, 25):
            out[f"AVG_TTSB{percent}"] = 30 * (self.days[window] ** (60 / percent)).mean(axis=0)
        for name, feature in STANDARD.items():
            if name.startswith("Ratio_Out"):
                above = np.round(counts * ndtr(np.log(self.ticket / feature.threshold) / 0.7))
                out[name] = above.sum(axis=(0, 2)) / debits
            elif name.startswith("Ratio_In"):
                above = np.round(credits * ndtr(np.log(inflow / credits / feature.threshold)))
                out[name] = above.sum(axis=0) / credits.sum(axis=0)
            elif name.startswith("Ave_Days"):
                days = np.round(30 * ndtr(np.log(balance / feature.threshold) / 1.2 - 0.5))
                out[name] = days.mean(axis=0) / 30
        return pd.DataFrame(out, index=pd.Index(self.ids, name="client_id"), dtype=float)
