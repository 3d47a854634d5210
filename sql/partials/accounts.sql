-- One row for each account seen so far, numbered from 0 so that later steps group by integers.
with active as (
    select distinct
        client_id,
        account_id
    from transactions
),

known as (
    select
        previous_accounts.balance as carried_balance,
        coalesce(active.client_id, previous_accounts.client_id) as client_id,
        coalesce(active.account_id, previous_accounts.account_id) as account_id
    from active
    full join previous_accounts
        on
            active.client_id = previous_accounts.client_id
            and active.account_id = previous_accounts.account_id
)

select
    client_id,
    account_id,
    carried_balance,
    dense_rank() over (order by client_id) - 1 as client_number,
    row_number() over (order by client_id, account_id) - 1 as account_number
from known
order by account_number
