"""Prefect deployments: the monthly schedule and the backfill form."""
