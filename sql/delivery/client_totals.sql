-- A row for each client of a month, from the totals of its accounts.
select
    client_id,
    max(largest_amount) as largest_amount,
    max(largest_balance) as largest_balance,
    sum(turnover) as turnover
from stored_accounts
group by client_id
