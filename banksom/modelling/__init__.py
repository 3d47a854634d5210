"""Samples, fits and their stability. Nothing here knows a workspace or an earlier month."""
