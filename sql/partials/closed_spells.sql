-- One row for each client that had a positive day last month: the days that it took to spend
-- that month's peak, now that this month shows how the open spells ended.
with spells as (
    select
        balances.client_number,
        balances.daily,
        previous.peak_balance as peak,
        previous.days_after_peak,
        previous.days_to_spend_90,
        previous.days_to_spend_75,
        previous.days_to_spend_50,
        previous.days_to_spend_25
    from balances
    inner join previous_partials as previous on balances.client_id = previous.client_id
    where previous.peak_balance is not null
)

-- least() passes over a null, so a spell that never ends counts 30.
select
    client_number,
    least(30, coalesce(
        days_to_spend_90,
        days_after_peak + list_position([b * 10 <= peak for b in daily], true)
    )) as previous_days_to_spend_90,
    least(30, coalesce(
        days_to_spend_75,
        days_after_peak + list_position([b * 4 <= peak for b in daily], true)
    )) as previous_days_to_spend_75,
    least(30, coalesce(
        days_to_spend_50,
        days_after_peak + list_position([b * 2 <= peak for b in daily], true)
    )) as previous_days_to_spend_50,
    least(30, coalesce(
        days_to_spend_25,
        days_after_peak + list_position([b * 4 <= peak * 3 for b in daily], true)
    )) as previous_days_to_spend_25
from spells
