"""Measures of how good a clustering is."""

from banksom.validity.choice import choose_k

__all__ = ["choose_k"]
