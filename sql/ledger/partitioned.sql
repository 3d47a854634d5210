-- Each row with the folder that it goes to. Rows that are not used get the negative position of
-- their problem in $problems for a month, so that the same pass counts them.
select
    client_id,
    account_id,
    booked_at,
    amount,
    type,
    balance,
    transaction_id,
    currency,
    case
        when problem is null then year(booked_at) * 12 + month(booked_at) - 1
        else -list_position($problems, problem)
    end::integer as month_index,
    case when problem is null then hash(client_id) & ($buckets - 1)::ubigint else 0 end::integer
        as bucket
from mapped
