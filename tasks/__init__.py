"""Prefect tasks: each reads, calls the core, gates and writes."""
