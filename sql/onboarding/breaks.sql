-- A row for each month of the partials.
select
    month_index,
    sum(count_balance_breaks)::bigint as count_balance_breaks
from partials
group by month_index
