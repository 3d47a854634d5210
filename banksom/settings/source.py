"""Where the transactions are and how to read them."""

from banksom.settings.base import ConfigPath, Section


class Source(Section):
    files: tuple[ConfigPath, ...] = ()
    clients: ConfigPath | None = None
