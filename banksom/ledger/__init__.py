"""The ledger: every listed file's rows, mapped to our columns and stored by month and client."""

from banksom.ledger.clients import load_client_table
from banksom.ledger.ingestion import ingest
from banksom.ledger.ledger import Ledger

__all__ = ["Ledger", "ingest", "load_client_table"]
