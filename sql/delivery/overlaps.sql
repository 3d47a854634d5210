-- A row for each file of a month that has rows of another file: their share of the rows in the
-- stretch of time that they cover. Rows that only look alike are a small share.
with in_several_files as (
    select
        content_hash,
        min(source_number) as first_number,
        max(source_number) as last_number
    from sampled
    group by content_hash
    having first_number < last_number and count(transaction_id) < count(*)
),

stretches as (
    select
        sampled.month_index,
        sampled.source_number,
        mode(
            if(twice.first_number = sampled.source_number, twice.last_number, twice.first_number)
        ) as other_number,
        count(*) as count_shared,
        min(sampled.booked_at) as first_at,
        max(sampled.booked_at) as last_at
    from sampled
    inner join in_several_files as twice on sampled.content_hash = twice.content_hash
    group by sampled.month_index, sampled.source_number
)

select
    stretches.month_index,
    stretches.source_number,
    stretches.other_number,
    stretches.count_shared,
    stretches.first_at,
    stretches.count_shared / count(*) as shared
from stretches
inner join sampled
    on
        stretches.month_index = sampled.month_index
        and stretches.source_number = sampled.source_number
        and sampled.booked_at between stretches.first_at and stretches.last_at
group by
    stretches.month_index,
    stretches.source_number,
    stretches.other_number,
    stretches.count_shared,
    stretches.first_at
