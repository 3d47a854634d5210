"""Users' files as tables: formats, dialects, and the spellings of numbers and dates."""

from banksom.reading.typed import read_table

__all__ = ["read_table"]
