-- One row for each account at a month's end: all that the next month takes from this one.
select
    accounts.client_id,
    accounts.account_id,
    accounts.balance,
    partials.first_month,
    partials.peak_balance,
    partials.days_after_peak,
    partials.days_to_spend_90,
    partials.days_to_spend_75,
    partials.days_to_spend_50,
    partials.days_to_spend_25
from accounts
inner join partials on accounts.client_id = partials.client_id
order by accounts.client_id, accounts.account_id
