-- A month's stored rows, each with its folder among more buckets.
select
    *,  -- noqa: AM04
    $month as month_index,
    (hash(client_id) & ($buckets - 1)::ubigint)::integer as bucket,
    '' as outcome
from stored
