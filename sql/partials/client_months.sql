-- The partials, which windows add up: one row for each client seen in this month or before. A
-- client has the same row in every month.
-- A days_to_spend is null while the balance has not fallen that far; the next month closes it.
-- The `earlier_` columns are last month's, whose open spells end here. least() passes over a null,
-- so one that never ends counts 30.
-- noqa: disable=references, structure
select
    client_id,
    $month_index::integer as month_index,
    coalesce(earlier_first_month, $month_index)::integer as first_month,
    $first_day::date + (last_day - 1)::integer as last_flow_on,
    coalesce(columns('^value_|_spent$'), 0)::decimal(18, 4),
    coalesce(columns('^count_|_payments$|^(credits|debits)_above_'), 0)::integer,
    opening_balance,
    peak_balance,
    sum_positive_balance::decimal(18, 4) as sum_positive_balance,
    -- A sum of decimals, unlike one of doubles, is the same in any order.
    ((peak_balance - lowest_positive_balance) / peak_balance)::decimal(18, 15) as spend_ratio,
    columns('^days_|_days$')::integer,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_90, earlier_days_after_peak + carried_days_to_spend_90
    )))::integer as previous_days_to_spend_90,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_75, earlier_days_after_peak + carried_days_to_spend_75
    )))::integer as previous_days_to_spend_75,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_50, earlier_days_after_peak + carried_days_to_spend_50
    )))::integer as previous_days_to_spend_50,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_25, earlier_days_after_peak + carried_days_to_spend_25
    )))::integer as previous_days_to_spend_25
from month_totals
