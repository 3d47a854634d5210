"""Numbers and lists as a page shows them. A missing number is a dash."""

import math
from collections.abc import Sequence

DASH = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


def count(value: float) -> str:
    return f"{round(value):,}"


def fixed(value: float | None, decimals: int = 2, sign: str = "") -> str:
    if value is None or math.isnan(value):
        return DASH
    return f"{value:{sign}z,.{decimals}f}".replace("-", MINUS)


def percent(share: float | None, decimals: int = 0) -> str:
    """Never rounds to none or to all."""
    if share is None or math.isnan(share):
        return DASH
    step = 10.0**-decimals
    if 0 < 100 * share <= step / 2:
        return f"<{step:g}%"
    if 0 < 100 * (1 - share) <= step / 2 and share < 1 - 1e-9:
        return f">{100 - step:g}%"
    return f"{share:.{decimals}%}"


def rounded(value: float | None, digits: int = 3) -> str:
    """To `digits` significant digits, without an exponent."""
    if value is None or math.isnan(value):
        return DASH
    return f"{float(f'{value:.{digits}g}'):z,.15g}".replace("-", MINUS)


def compact(value: float) -> str:
    """For an axis: 12k, 1.5M."""
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return rounded(value / size) + suffix
    return rounded(value)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
