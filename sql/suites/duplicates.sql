-- Every copy of a duplicate is unexpected, as Great Expectations counts them. Grouping a month by
-- its texts runs out of memory, where a hash of each column spills to disk.
with copies as (
    select
        hash(columns(*)),  -- noqa: AL03
        count(*) as count_copies
    from batch
    group by all
)

select
    coalesce(sum(count_copies), 0) as count_rows,
    coalesce(sum(count_copies) filter (where count_copies > 1), 0) as count_duplicated
from copies
