"""Which months a scheduled run owes, and whether their extracts have come."""

from datetime import datetime
from zoneinfo import ZoneInfo

from banksom.errors import BanksomError, MissingMonthError
from banksom.features.windows import first_possible_month, require_months
from banksom.months import Month
from banksom.operations.sources import Sources
from banksom.settings import Settings


def bank_timezone(settings: Settings) -> str:
    return str(settings.schedule.timezone or settings.source.timezone or "UTC")


def due_month(settings: Settings, scheduled: datetime) -> Month:
    """The month that had ended by the bank's clock. Prefect gives the time in UTC."""
    return Month.of(scheduled.astimezone(ZoneInfo(bank_timezone(settings)))) - 1


def owed_months(published: list[Month], due: Month) -> list[Month]:
    """The months missed since the last published one, and then the one that is due.

    Overdue runs start in any order, so one may find its month overtaken. It then leaves that
    month alone: only a person's command rewrites a month that others have been built on.
    """
    if published and published[-1] < due:
        return (published[-1] + 1).through(due)
    return [] if due in published[:-1] else [due]


def require_extract(settings: Settings, sources: Sources, month: Month) -> None:
    """A few early rows of the month, as in last month's file, are not its extract."""
    has_rows = str(month) in sources.months
    is_whole = str(month) <= sources.last_complete_month
    if has_rows and (is_whole or str(month) in settings.source.accept_months):
        return
    source = settings.source
    lack, place = "no file has its rows", "among source.files"
    if source.is_in_database:
        lack, place = f"{source.table or 'source.query'} has no rows for it", "loaded"
    finding = "its rows stop before its last four days" if has_rows else lack
    raise MissingMonthError(
        f"The extract of {month} has not come: {finding}. When it is {place}, start "
        f"the monthly deployment again, or run `banksom run --as-of {month}`."
    )


def require_within_data(settings: Settings, sources: Sources, months: list[Month]) -> None:
    """Refuse the months before or after those that the files allow: they are slips, not faults."""
    last = sources.last_complete_month
    if late := [m for m in months if str(m) > last and str(m) not in sources.months]:
        source, lack = settings.source, f"The files have no rows for {late[0]}. Their"
        if source.is_in_database:
            lack = f"{source.table or 'source.query'} has no rows for {late[0]}. Its"
        raise MissingMonthError(
            f"{lack} last complete month is {last}: choose "
            "that or an earlier one, or add the extract."
        )
    with_rows = sorted(map(Month.parse, sources.months))
    first = first_possible_month(settings, with_rows)
    if first and months and months[0] < first:
        require_months(settings, with_rows, months[0])


def month_range(first: str, last: str) -> list[Month]:
    months = Month.parse(first).through(Month.parse(last))
    if not months:
        raise BanksomError(f"The first month, {first}, is after the last, {last}. Swap them.")
    return months
