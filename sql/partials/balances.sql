-- One row for each client seen so far, from the list of its closing balances, one a day.
-- A days_to_spend is null while the balance has not fallen that far; the next month closes it.
with peaks as (
    select
        client_number,
        client_id,
        opening_balance,
        count_balance_breaks,
        daily,
        [b for b in daily if b > 0] as positive,
        list_max(positive) as peak,
        daily[list_position(daily, peak) + 1:] as after_peak
    from daily_balances
)

select
    client_number,
    client_id,
    opening_balance,
    count_balance_breaks,
    daily,
    peak as peak_balance,
    len(daily) as month_days,
    len([b for b in daily if b < 0]) as overdrawn_days,
    len(positive) as positive_days,
    coalesce(list_sum(positive), 0) as sum_positive_balance,
    len([b for b in positive if b > 10 * $money_scale::decimal(18, 4)]) as days_above_10,
    len([b for b in positive if b > 100 * $money_scale::decimal(18, 4)]) as days_above_100,
    len([b for b in positive if b > 500 * $money_scale::decimal(18, 4)]) as days_above_500,
    len([b for b in positive if b > 1000 * $money_scale::decimal(18, 4)]) as days_above_1000,
    len([b for b in positive if b > 2500 * $money_scale::decimal(18, 4)]) as days_above_2500,
    len([b for b in positive if b > 5000 * $money_scale::decimal(18, 4)]) as days_above_5000,
    len([b for b in positive if b > 10000 * $money_scale::decimal(18, 4)]) as days_above_10000,
    len([b for b in positive if b > 20000 * $money_scale::decimal(18, 4)]) as days_above_20000,
    len([b for b in positive if b > 50000 * $money_scale::decimal(18, 4)]) as days_above_50000,
    (peak - list_min(positive)) / peak as spend_ratio,
    len(after_peak) as days_after_peak,
    list_position([b * 10 <= peak for b in after_peak], true) as days_to_spend_90,
    list_position([b * 4 <= peak for b in after_peak], true) as days_to_spend_75,
    list_position([b * 2 <= peak for b in after_peak], true) as days_to_spend_50,
    list_position([b * 4 <= peak * 3 for b in after_peak], true) as days_to_spend_25
from peaks
