"""The bank's own checks."""

from banksom.settings.base import ConfigPath, Section


class Gates(Section):
    suites: ConfigPath | None = None
    """A folder of Great Expectations suites: ledger.json, features.json and labels.json."""
