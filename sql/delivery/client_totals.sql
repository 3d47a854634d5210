-- A row for each client of a month. This is the only query that reads all of the month's rows.
select
    client_id,
    max(abs(amount))::double as largest_amount,
    max(abs(balance))::double as largest_balance,
    sum(abs(amount))::double as turnover
from stored
group by client_id
