-- A month's stored rows, each with its folder among more buckets.
select
    *,
    $month as month,
    (hash(client_id) & ($buckets - 1)::ubigint)::integer as bucket
from stored
