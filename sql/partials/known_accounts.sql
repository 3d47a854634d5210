-- Of the month's clients who had accounts before: how many, and how many use one of those.
select
    count(distinct used.client_id) as count_clients,
    count(distinct used.client_id) filter (used.account_id = known.account_id) as count_known
from (select distinct
    client_id,
    account_id
from transactions) as used
inner join previous_accounts as known on used.client_id = known.client_id
where known.balance is not null
