-- A row for each holder of each account, however often it is listed.
with pairs as (
    select distinct
        account as account_id,
        client as client_id
    from listed_holders
)

select
    account_id,
    client_id,
    count(*) over (partition by account_id) as count_holders,
    row_number() over (partition by account_id order by client_id) - 1 as holder_number
from pairs
