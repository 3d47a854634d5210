-- One row: a month's accounts, those without a holder, and a hash of who holds the others.
select
    count(*) filter (where coalesce(holders.holder_number, 0) = 0) as count_among,
    count(*) filter (where holders.account_id is null) as count_accounts,
    coalesce(sum(month_accounts.count_rows) filter (where holders.account_id is null), 0)::bigint
        as count_rows,
    coalesce(sum(month_accounts.count_untyped) filter (where holders.account_id is null), 0)::bigint
        as count_untyped_rows,
    sum(hash(hash(holders.account_id, holders.client_id)))::varchar as content_sum
from month_accounts
left join holders on month_accounts.client_id = holders.account_id
