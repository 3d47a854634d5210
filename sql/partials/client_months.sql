-- The partials: one row for each client seen in this month or before. Windows add these up.
-- `columns` takes the columns that match from all the tables, which sqlfluff cannot see.
-- noqa: disable=references, structure
select
    balances.client_id,
    balances.client_number,
    $month_index::integer as month_index,
    coalesce(balances.earlier_first_month, $month_index)::integer as first_month,
    $first_day::date + (flows.last_day - 1)::integer as last_flow_on,
    coalesce(columns('^value_|_spent$'), 0)::decimal(18, 4),
    coalesce(columns('^count_|_payments$|^(credits|debits)_above_'), 0)::integer,
    balances.opening_balance,
    balances.peak_balance,
    balances.sum_positive_balance::decimal(18, 4) as sum_positive_balance,
    -- A sum of decimals, unlike one of doubles, is the same in any order.
    balances.spend_ratio::decimal(18, 15) as spend_ratio,
    columns('^(previous_)?days_|_days$')::integer
from balances
left join flows using (client_number)
left join large_flows using (client_number)
left join sweeps using (client_number)
