-- A bucket's month, in which a row that has an id counts once. Rows without one are all kept,
-- however alike.
with kept as (
    select distinct *  -- noqa: AM04
    from stored
    where transaction_id is not null
    union all
    select *
    from stored
    where transaction_id is null
)

select
    *,  -- noqa: AM04
    $month::integer as month_index,
    $bucket::integer as bucket,
    '' as outcome
from kept
