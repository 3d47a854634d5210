"""Failures that the user can mend. The command line prints them without a traceback."""


class BanksomError(Exception):
    """Names the cause, where it lies and the remedy, and never a client id or an amount."""


class MissingMonthError(BanksomError):
    """A month that the run needs has no rows: its extract may still come."""


class UnreachableError(MissingMonthError):
    """A server is away, or the connection was cut. The schedule waits as for a late extract."""


class GateError(BanksomError):
    """A gate found broken expectations."""
