-- A row for each month of the partials.
select
    month_index,
    count(*) filter (where count_rows > 0) as count_clients,
    sum(count_balance_breaks)::bigint as count_balance_breaks
from partials
group by month_index
