-- How the amounts of a file's first rows are written.
with first_rows as (
    select notation
    from mapped
    limit 2000  -- noqa: AM09
)

select
    notation,
    count(*) as count_rows
from first_rows
group by notation
