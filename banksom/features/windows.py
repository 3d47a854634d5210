"""Which months a run needs, and whether the ledger has them."""

from banksom.errors import BanksomError, MissingMonthError
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.settings import Settings


def first_possible_month(settings: Settings, with_rows: list[Month]) -> Month | None:
    present = set(with_rows)
    return next((m for m in with_rows if present >= {*m.window(settings.longest_window)}), None)


def require_window(settings: Settings, ledger: Ledger, as_of: Month) -> None:
    require_months(settings, ledger.months, as_of)


def require_months(settings: Settings, with_rows: list[Month], as_of: Month) -> None:
    """A month without rows would read as a month in which every client did nothing."""
    window = as_of.window(settings.longest_window)
    missing = [month for month in window if month not in with_rows]
    if not missing:
        return
    first, last = with_rows[0], with_rows[-1]
    message = (
        f"The {len(window)}-month window of {as_of} has no rows for {', '.join(map(str, missing))}"
        f" (the files run from {first} to {last}). "
    )
    if (possible := first_possible_month(settings, with_rows)) and as_of < possible:
        message += f"The first possible month is {possible}. "
    message += "Add those extracts or choose another month"
    months_in_a_row = as_of.index - missing[-1].index
    if months_in_a_row:
        message += (
            f", or keep features.horizons and eligibility.months to {months_in_a_row} or less"
        )
    raise (MissingMonthError if missing[-1] > first else BanksomError)(message + ".")
