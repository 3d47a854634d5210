-- A row for each month and client, from the totals of its accounts.
-- $months has the month of each stored file.
select
    list_extract($months::integer[], file_index::integer + 1) as month_index,
    client_id,
    max(largest_amount) as largest_amount,
    max(largest_balance) as largest_balance,
    sum(turnover) as turnover
from stored_accounts
group by month_index, client_id
