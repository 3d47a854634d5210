"""The ledger: every listed file's rows, mapped to our columns and stored by month and client."""

from banksom.ledger.clients import load_client_table, require_matching_clients
from banksom.ledger.ingestion import ingest, verify_month
from banksom.ledger.ledger import Ledger
from banksom.ledger.storage import DamagedCacheError

__all__ = [
    "DamagedCacheError",
    "Ledger",
    "ingest",
    "load_client_table",
    "require_matching_clients",
    "verify_month",
]
