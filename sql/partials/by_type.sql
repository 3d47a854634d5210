-- One row for each client, type and direction. Few aggregates run over the many rows here, so
-- that the many aggregates of flows.sql and channels.sql see few rows.
with totals as (
    select
        client_number,
        type_code,
        direction,
        count(*) as entries,
        abs(sum(amount)::decimal(18, 4)) as total,
        abs((sum(amount) filter (is_weekend))::decimal(18, 4)) as at_weekends,
        max(day_of_month) as last_day
    from movements
    group by client_number, type_code, direction
)

select
    totals.*,
    types.kind,
    types.channel::channel_code as channel,
    totals.direction > 0 as is_credit,
    totals.direction < 0 as is_debit
from totals
inner join types on totals.type_code = types.type_code
