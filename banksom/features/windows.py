"""Which months a run needs, and whether the ledger has them."""

from banksom.errors import BanksomError, MissingMonthError
from banksom.ledger import Ledger
from banksom.months import Month
from banksom.settings import Settings


def require_window(settings: Settings, ledger: Ledger, as_of: Month) -> None:
    """A month without rows would read as a month in which every client did nothing."""
    window = as_of.window(settings.longest_window)
    missing = [month for month in window if month not in ledger.months]
    if not missing:
        return
    first, last = ledger.months[0], ledger.months[-1]
    message = (
        f"The {len(window)}-month window of {as_of} has no rows for {', '.join(map(str, missing))}"
        f" (the files run from {first} to {last}). Add those extracts or choose another --as-of"
    )
    months_in_a_row = as_of.index - missing[-1].index
    if months_in_a_row:
        message += (
            f", or keep features.horizons and eligibility.months to {months_in_a_row} or less"
        )
    raise (MissingMonthError if missing[-1] > first else BanksomError)(message + ".")
