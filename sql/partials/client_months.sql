-- The partials: one row for each client seen in this month or before, in the order of
-- `client_number`. Windows add these up.
-- `columns` takes the columns that match, which sqlfluff cannot see.
-- noqa: disable=references, structure
select
    client_id,
    client_number,
    $month_index::integer as month_index,
    coalesce(earlier_first_month, $month_index)::integer as first_month,
    $first_day::date + (last_day - 1)::integer as last_flow_on,
    coalesce(columns('^value_|_spent$'), 0)::decimal(18, 4),
    coalesce(columns('^count_|_payments$|^(credits|debits)_above_'), 0)::integer,
    opening_balance,
    peak_balance,
    sum_positive_balance::decimal(18, 4) as sum_positive_balance,
    -- A sum of decimals, unlike one of doubles, is the same in any order.
    spend_ratio::decimal(18, 15) as spend_ratio,
    columns('^(previous_)?days_|_days$')::integer
from balances
