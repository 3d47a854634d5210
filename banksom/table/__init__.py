"""Cluster a table that the user already has: the core of `banksom cluster`."""
