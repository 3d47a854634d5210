-- Stored rows as the features read them.
select
    client_id,
    coalesce(account_id, '') as account_id,
    booked_at,
    amount,
    coalesce(type, 'other') as type,  -- noqa: RF04
    category,
    balance
from stored_transactions
