-- One row for each client of a bucket, from the closing balances of an archived month.
select distinct
    client_id,
    first_month,
    peak_balance,
    days_after_peak,
    days_to_spend_90,
    days_to_spend_75,
    days_to_spend_50,
    days_to_spend_25
from closing_balances
where client_id in (select previous_accounts.client_id from previous_accounts)
order by first_month, client_id
