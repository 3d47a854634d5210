"""Users' files as tables: formats, dialects, and the spellings of numbers and dates."""

from banksom.io.reading.typed import read_table

__all__ = ["read_table"]
