-- What becomes of a row: how its amount is written, or else why it is not used.
-- The linter does not know `if not exists` for a type.
-- noqa: disable=PRS
create type if not exists outcome as enum (
    'Cr', 'Dr', 'positive', 'negative', 'zero',
    'debit positive', 'debit negative', 'credit positive', 'credit negative',
    'ignored', 'status', 'repeated header', 'blank', 'total', 'other currency',
    'timestamp', 'client_id', 'account_id', 'transaction_id', 'direction', 'amount', 'balance'
)
