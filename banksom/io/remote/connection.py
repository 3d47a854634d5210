"""Opening a database, and its failures in our own words.

A driver's message may repeat part of a password, or a cell that a query failed on.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from banksom.errors import BanksomError, UnreachableError
from banksom.io.remote.dialects import DIALECTS, Access, Dialect
from banksom.io.remote.secrets import require_url
from banksom.settings.places import Address

CUT = "the connection was cut. Nothing was lost or doubled: run again"
AWAY = "no server answers there"
LOCKED = "another program has locked it. Run again later"
FAULTS = {
    "authentication failed": "the user or the password is wrong",
    "no password supplied": "it asks for a password. Add it to the URL in the environment or the "
    "Secret block, or set PGPASSWORD",
    "pg_hba.conf": "the server admits no such user from this machine",
    "(database|role) .* does not exist": "the server has no such database or user",
    "translate host name|invalid (percent|URI|integer|connection option)|URI query": "the URL is "
    "malformed, or its host is unknown. In a password, write @ as %40, / as %2F and % as %25",
    "terminating connection|closed the connection|connection (has been|is) closed|SSL SYSCALL"
    "|no connection to the server|Connection reset|receive data from server": CUT,
    "Connection refused|timeout expired|Is the server running|system is (starting|shutting)": AWAY,
    "statement timeout": "the server's statement_timeout ended the query. Raise it for this user",
    "conflict with recovery": "the replica ended the query. Run again, or name the primary",
    "is locked|set lock on file|lock timeout": LOCKED,
    "not a (valid DuckDB )?database|malformed|[Cc]orrupt": "the file is damaged or of another kind",
    "read.?only": "it is read-only. A source's query may change nothing",
    "permission denied|must be owner": "this user lacks the permission",
    "[Cc]onstraint|too long for type": "the rows break a constraint of the table",
    "Out of Memory": "it ran out of memory. Raise resources.memory_gb",
}
# Such errors come before any row is read, and quote only names and the query.
_IN_STATEMENT = re.compile(
    r"(?:Catalog|Binder|Parser) Error: .*|no such (?:table|column|function): .*"
    r"|unknown database .*|near .*: syntax error"
)
_STATEMENT_STATES = ("42", "3F")


@dataclass(frozen=True)
class RemoteDatabase:
    address: Address
    dialect: Dialect

    @contextmanager
    def plain_errors(self, task: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_drivers = hasattr(error, "sqlstate")
            if is_drivers or isinstance(error, pa.ArrowException | OSError | sqlite3.Error):
                fault = _fault(error)
                kind = UnreachableError if fault in (CUT, AWAY, LOCKED) else BanksomError
                raise kind(f"Cannot {task} {self.address}: {fault}.") from None
            raise


@contextmanager
def open_database(address: Address, access: Access) -> Iterator[RemoteDatabase]:
    """In one transaction, which is rolled back unless the caller commits."""
    url = require_url(address)
    if not (scheme := re.match(r"[A-Za-z][\w+]+(?=://)", url)):
        raise BanksomError(f"{address} does not hold a URL such as postgresql://host/name.")
    # SQLAlchemy's URLs name a library too, as in postgresql+psycopg2://.
    kind = DIALECTS.get(scheme[0].lower().partition("+")[0], Dialect)
    database = RemoteDatabase(address, kind(scheme[0], url, address.folder, access))
    try:
        with database.plain_errors("connect to"):
            database.dialect.connect()
        yield database
    finally:
        database.dialect.close()


def _fault(error: Any) -> str:
    said, state = str(error), getattr(error, "sqlstate", None) or ""
    if state.startswith(_STATEMENT_STATES) and (found := re.search(r"ERROR: +(.*)", said)):
        return found[1]
    if found := _IN_STATEMENT.search(said):
        return found[0].rstrip("!. ")
    for pattern, words in FAULTS.items():
        if re.search(pattern, said):
            return words
    code = f"SQLSTATE {state}" if state else type(error).__name__
    return (
        f"the driver reports a failure ({code}), in words that may quote a password or a row. "
        "Try the same in the database's own client"
    )
