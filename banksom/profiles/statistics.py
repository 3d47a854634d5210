"""A column's rows of profiles.csv, with the tests of SPSS TwoStep's importance plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from banksom.arrays import Floats
from banksom.cluster.profiling import chi_square, t_test
from banksom.profiles.groups import effect_sizes

Row = dict[str, Any]

FEWEST_CONTRIBUTORS = 3
"""Where all but one or two clients have the same value, the mean gives theirs away."""
TOO_SMALL = "too few clients"
TOO_ALIKE = "only one or two clients differ from the rest"


def describe_numbers(parts: Sequence[Floats], unit: str, min_clients: int) -> list[Row]:
    """A row for each segment, from its sorted values."""
    values = np.concatenate(parts)
    if len(values) < min_clients:
        return [{"clients": len(part), "withheld": TOO_SMALL} for part in parts]
    reasons = [_why_withheld(part, min_clients) for part in parts]
    # With exact figures for the bank, subtraction would recover a withheld mean.
    is_coarse = any(reason and len(part) for reason, part in zip(reasons, parts, strict=True))
    mean = sum(float(part.sum()) for part in parts) / len(values)
    median = float(np.median(values, overwrite_input=True))
    bank = {"bank_median": median, "bank_share_nonzero": _share_nonzero(values)}
    if not 0 < np.count_nonzero(values != median) < FEWEST_CONTRIBUTORS:
        bank["bank_mean"] = significant(mean, 2) if is_coarse else mean
    effects = iter(effect_sizes([part for part in parts if len(part)], unit))

    rows = []
    for part, reason in zip(parts, reasons, strict=True):
        row: Row = {"clients": len(part), "withheld": reason, **bank}
        effect = float(next(effects)) if len(part) else 0.0
        if reason != TOO_SMALL:
            row["median"] = _quantile(part, 0.5)
            row["share_nonzero"] = _share_nonzero(part)
            row["effect_size"] = round(effect, 2 if is_coarse else 6)
        if not reason:
            row |= {"mean": float(part.mean()), "sd": float(part.std(ddof=1))}
            row |= {"q1": _quantile(part, 0.25), "q3": _quantile(part, 0.75)}
            row |= _flag_test(part, mean) if unit == "flag" else _t_test(part, mean, is_coarse)
        rows.append(row)
    return rows


def _share_nonzero(values: Floats) -> float:
    return np.count_nonzero(values != 0) / len(values)  # NumPy counts truths far faster than floats


def _why_withheld(part: Floats, min_clients: int) -> str | None:
    if len(part) < min_clients:
        return TOO_SMALL
    unlike = np.count_nonzero(part != part[len(part) // 2])
    return TOO_ALIKE if 0 < unlike < FEWEST_CONTRIBUTORS else None


def _quantile(rising: Floats, share: float) -> float:
    below, fraction = divmod(share * (len(rising) - 1), 1)
    low, high = rising[int(below)], rising[int(below) + 1]
    return float(low + fraction * (high - low))


def _t_test(part: Floats, bank_mean: float, is_coarse: bool) -> Row:
    if part[0] == part[-1]:
        return {}
    t, p_value = t_test(len(part), part.mean() - bank_mean, part.var(), 1 if is_coarse else None)
    return {"test": "t", "statistic": float(t), "p_value": float(p_value)}


def _flag_test(part: Floats, bank_share: float) -> Row:
    marked = np.count_nonzero(part)
    counts = np.array([marked, len(part) - marked])
    return _chi_square(counts, np.array([bank_share, 1 - bank_share]))


def _chi_square(counts: NDArray[np.int64], bank_shares: Floats) -> Row:
    if np.count_nonzero(bank_shares > 0) < 2:
        return {}
    statistic, p_value = chi_square(counts, bank_shares)
    return {"test": "chi-square", "statistic": float(statistic), "p_value": float(p_value)}


def describe_categories(
    counts: NDArray[np.int64], categories: Sequence[str], min_clients: int
) -> list[list[Row]]:
    """For each segment, a row a category. `counts` is segments x categories."""
    bank_shares = counts.sum(axis=0) / counts.sum()
    described = []
    for own in counts:
        size = int(own.sum())
        shared: Row = {"clients": size, "withheld": TOO_SMALL}
        if size >= min_clients:
            shared = {"clients": size, **_chi_square(own, bank_shares)}
            shared["effect_size"] = round((shared.get("statistic", 0) / size) ** 0.5, 6)
        rows = []
        for category, clients, bank_share in zip(categories, own, bank_shares, strict=True):
            row = {**shared, "category": category, "bank_mean": bank_share}
            is_shown = size >= min_clients and not 0 < clients < min_clients
            rows.append(row | ({"mean": clients / size} if is_shown else {"withheld": TOO_SMALL}))
        described.append(rows)
    return described


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
