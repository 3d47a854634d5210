-- Each row with the folder that it goes to, and its outcome: its problem, or else its notation.
-- Rows that are not used get the bucket -1, so that the same pass counts them.
select
    *,  -- noqa: AM04
    coalesce(year(booked_at) * 12 + month(booked_at) - 1, -1)::integer as month_index,
    if(problem is null, (hash(client_id) & ($buckets - 1)::ubigint)::integer, -1) as bucket,
    coalesce(problem::outcome, notation) as outcome
from mapped
