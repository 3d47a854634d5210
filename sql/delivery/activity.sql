-- A row for each sampled client of a month.
select
    month_index,
    client,
    bit_or(1::bigint << (day(booked_at) - 1)) as day_bits,
    count(*) as count_rows,
    count(*) - count(distinct content_hash) as count_duplicates,
    count(*) filter (is_flow and amount > 0) as count_credits,
    count(*) filter (is_flow and amount < 0) as count_debits,
    count(*) filter (type_name = 'other' and amount < 0) as count_untyped,
    count(*) filter (is_spending) as count_spending,
    count(*) filter (is_spending and amount > 0) as count_positive_spending,
    coalesce(sum(amount) filter (is_flow and amount > 0), 0)::double as inflow,
    sum(abs(amount))::double as turnover
from sampled
group by month_index, client
