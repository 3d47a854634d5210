-- Rows with what their tally adds up. Published months are known by the sum of `content_hash`, so
-- it must never change.
with hashed as (
    select
        *,
        hash(
            client_id,
            coalesce(account_id, ''),
            booked_at,
            amount,
            coalesce(type::varchar, 'other'),
            balance
        ) as plain_hash
    from unmarked
)

select
    * exclude (plain_hash),  -- noqa: AM04
    if(category is null, plain_hash, hash(plain_hash, category)) as content_hash,
    day(booked_at)::tinyint as day_of_month,
    if(type in ('insuf_funds', 'do_insuf_funds', 'do_dispute'), 0, sign(amount))::tinyint
        as direction
from hashed
