"""Databases and object storage. No message here repeats a password, or a driver's word on rows."""
