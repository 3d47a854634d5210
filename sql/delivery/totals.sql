-- A row for each month. It samples one in `stride` clients, a power of two, so that the samples
-- of different months contain each other.
select
    month_index,
    count(*) as count_clients,
    (2 ** greatest(ceil(log2(count(*) / $sampled_clients)), 0))::integer as stride,
    max(largest_amount) as largest_amount,
    sum(turnover) as all_amounts,
    coalesce(max(largest_balance), 0) as largest_balance,
    coalesce(sum(largest_balance), 0) as all_balances
from client_totals
group by month_index
