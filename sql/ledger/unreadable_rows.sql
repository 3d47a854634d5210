-- The rows of a file that cannot be read, each with its position among all of them.
with numbered as (
    select
        *,
        row_number() over () as row_position
    from mapped
)

select
    row_position,
    problem,
    case
        when problem <> 'timestamp' then year(booked_at) * 12 + month(booked_at) - 1
    end as month_index,
    [client_id, booked_at::varchar, amount::varchar, transaction_id] as cells
from numbered
where list_contains($problems, problem)
