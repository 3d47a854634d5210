-- One bucket's accounts, from the closing balances of an archived month.
select
    client_id,
    account_id,
    balance
from closing_balances
where hash(client_id) & ($buckets - 1)::ubigint = $bucket
