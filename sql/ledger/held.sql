-- A month's rows by account, each once for every holder, with the folder that it goes to.
-- A holder's part of an amount is the step in their part of the balance, so balances still chain.
select
    holders.client_id,
    holders.account_id,
    stored.booked_at,
    case
        when not $is_split or holders.count_holders = 1 then stored.amount
        when stored.balance is null
            then part_of(stored.amount, holders.holder_number, holders.count_holders)
        else
            part_of(stored.balance, holders.holder_number, holders.count_holders)
            - part_of(stored.balance - stored.amount, holders.holder_number, holders.count_holders)
    end::decimal(18, 4) as amount,
    stored.type,
    stored.category,
    case
        when not $is_split or holders.count_holders = 1 then stored.balance
        else part_of(stored.balance, holders.holder_number, holders.count_holders)
    end::decimal(18, 4) as balance,
    $month::integer as month_index,
    (hash(holders.client_id) & ($buckets - 1)::ubigint)::integer as bucket,
    '' as outcome
from stored
inner join holders on stored.client_id = holders.account_id
