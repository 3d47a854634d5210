"""The features' rows of profiles.csv. The names and the cards are both made from these."""

import pandas as pd

from banksom.arrays import Floats
from banksom.catalogue import Feature, column_name
from banksom.catalogue.features import TENURE
from banksom.profiles.groups import SegmentedFeatures
from banksom.profiles.statistics import Row, describe_numbers
from banksom.settings import Settings

TEXTS = ("source", "feature", "category", "description", "unit")
FIGURES = (
    *("mean", "sd", "q1", "median", "q3", "share_nonzero"),
    *("bank_mean", "bank_median", "bank_share_nonzero", "effect_size"),
)
MONTHLY = {
    "mean": "monthly_mean",
    "median": "monthly_median",
    "bank_mean": "bank_monthly_mean",
    "bank_median": "bank_monthly_median",
    "effect_size": "monthly_effect_size",
}
"""The same figures for a total divided by each client's own months in the window."""
COLUMNS = (
    *("segment", "segment_name", *TEXTS, "clients", *FIGURES),
    *("test", "statistic", "p_value", "withheld", *MONTHLY.values()),
)


def is_total(feature: Feature) -> bool:
    return feature.counts_months and feature.unit != "share"


def profile_features(settings: Settings, features: SegmentedFeatures) -> pd.DataFrame:
    min_clients, chosen = settings.report.min_clients, features.present

    def describe(feature: Feature, parts: list[Floats]) -> list[Row]:
        return describe_numbers(parts, feature.unit, min_clients)

    described = dict(zip(chosen, features.map(describe, chosen, settings.resources), strict=True))
    said = {trait.feature for trait in features.catalogue.traits}
    totals = [name for name in chosen if name in said and is_total(features.catalogue[name])]
    # The months before a client was first seen are no behaviour of theirs.
    months: Floats | int = features.horizon
    if TENURE in features.present:
        months = features.read(TENURE).clip(1, features.horizon)
    monthly = features.map(describe, totals, settings.resources, per=months)
    for name, by_month in zip(totals, monthly, strict=True):
        for row, figures in zip(described[name], by_month, strict=True):
            # A withheld total would follow from its monthly mean.
            row |= {MONTHLY[key]: figures[key] for key in MONTHLY if key in row and key in figures}

    rows = []
    for name, by_segment in described.items():
        about = {
            "source": "transactions",
            "feature": column_name(name, features.horizon),
            "description": features.catalogue[name].describe(settings.features.money_scale),
            "unit": features.catalogue[name].unit,
        }
        numbered = zip(features.groups.sizes, by_segment, strict=True)
        rows += [{**row, **about, "segment": number} for number, row in numbered]
    return pd.DataFrame(rows, columns=list(COLUMNS))
