-- A row for each sampled client of a month and each kind of row: credits, or debits of one type.
-- Fees and interest follow the bank's own calendar, and are no behaviour.
select
    month_index,
    client,
    if(is_flow and amount > 0, 'credit', type_name) as kind,
    count(*) as count_rows,
    max(abs(amount))::double as largest,
    coalesce(1 / geomean(nullif(abs(amount), 0)::double), 0) as smallness
from sampled
where type_name not in ('fee', 'interest')
group by month_index, client, kind
