-- A row for each pair of nearby months: the rows of the clients who are in both. Clients count as
-- continuing after their first month, which is seldom a whole one.
with client_months as (
    select
        client_id,
        month_index,
        count(*) as count_rows,
        month_index > min(month_index) over (partition by client_id) as is_continuing
    from sampled
    group by client_id, month_index
),

pairs as (
    select
        own.month_index,
        other.month_index as other_index,
        own.count_rows as own_rows,
        other.count_rows as other_rows,
        own.is_continuing and other.is_continuing as is_continuing
    from client_months as own
    inner join client_months as other on own.client_id = other.client_id
    where abs(own.month_index - other.month_index) <= $reach
)

select
    month_index,
    other_index,
    count(*) as count_clients,
    sum(own_rows) as own_rows,
    sum(other_rows) as other_rows,
    count(*) filter (where is_continuing) as count_continuing,
    sum(own_rows) filter (where is_continuing) as own_continuing_rows,
    sum(other_rows) filter (where is_continuing) as other_continuing_rows
from pairs
group by month_index, other_index
