-- One row for each client seen so far, from the list of its closing balances, one a day.
-- A days_to_spend is null while the balance has not fallen that far; the next month closes it.
-- The `earlier_` columns are last month's, whose open spells end here. least() passes over a null,
-- so one that never ends counts 30.
with peaks as (
    select
        *,
        [b for b in daily if b > 0] as positive,
        list_max(positive) as peak,
        daily[list_position(daily, peak) + 1:] as after_peak
    from month_totals
)

select
    *,  -- noqa: AM04
    peak as peak_balance,
    len(daily) as month_days,
    len([b for b in daily if b < 0]) as overdrawn_days,
    len(positive) as positive_days,
    coalesce(list_sum(positive), 0) as sum_positive_balance,
    (peak - list_min(positive)) / peak as spend_ratio,
    len(after_peak) as days_after_peak,
    list_position([b * 10 <= peak for b in after_peak], true) as days_to_spend_90,
    list_position([b * 4 <= peak for b in after_peak], true) as days_to_spend_75,
    list_position([b * 2 <= peak for b in after_peak], true) as days_to_spend_50,
    list_position([b * 4 <= peak * 3 for b in after_peak], true) as days_to_spend_25,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_90,
        earlier_days_after_peak
        + list_position([b * 10 <= earlier_peak_balance for b in daily], true)
    ))) as previous_days_to_spend_90,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_75,
        earlier_days_after_peak
        + list_position([b * 4 <= earlier_peak_balance for b in daily], true)
    ))) as previous_days_to_spend_75,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_50,
        earlier_days_after_peak
        + list_position([b * 2 <= earlier_peak_balance for b in daily], true)
    ))) as previous_days_to_spend_50,
    if(earlier_peak_balance is null, null, least(30, coalesce(
        earlier_days_to_spend_25,
        earlier_days_after_peak
        + list_position([b * 4 <= earlier_peak_balance * 3 for b in daily], true)
    ))) as previous_days_to_spend_25
from peaks
