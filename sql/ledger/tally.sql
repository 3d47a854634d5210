-- One row that sums up the stored rows of a month, in figures that can be added up over files.
with marked as (
    select
        *,
        hash(
            client_id, coalesce(account_id, ''), booked_at, amount, coalesce(type, 'other'), balance
        ) as plain_hash,
        if(category is null, plain_hash, hash(plain_hash, category)) as content_hash,
        coalesce(type not in ('insuf_funds', 'do_insuf_funds', 'do_dispute'), true) as is_moving
    from stored
)

select
    count(*) as count_rows,
    sum(content_hash)::varchar as content_sum,
    bit_xor(content_hash)::varchar as content_xor,
    bit_or(1::bigint << (day(booked_at) - 1)) as day_bits,
    count_if(is_moving and amount > 0)::bigint as count_credits,
    count_if(is_moving and amount < 0)::bigint as count_debits,
    count(type) as count_typed,
    count(category) as count_categorised,
    count(balance) as count_balances,
    count(account_id) as count_accounts,
    count(transaction_id) as count_ids,
    min(upper(currency)) as first_currency,
    max(upper(currency)) as last_currency
from marked
