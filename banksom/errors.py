"""Failures that the user can mend. The command line prints them without a traceback."""


class BanksomError(Exception):
    """Names the cause, where it lies and the remedy, and never a client id or an amount."""


class MissingMonthError(BanksomError):
    """A month that the run needs has no rows: its extract may still come."""


class GateError(BanksomError):
    """A gate found broken expectations."""
