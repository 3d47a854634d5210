from adbc_driver_duckdb import dbapi


def connect(uri):
    return dbapi.connect(uri.removeprefix("acme://"))
