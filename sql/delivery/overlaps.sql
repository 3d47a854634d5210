-- A row for each file of a month that has rows of another file: their share of the rows in the
-- stretch of time that they cover. Rows that only look alike are a small share.
with marked as (
    select
        source_number,
        booked_at,
        min(source_number) over same_content as first_number,
        max(source_number) over same_content as last_number,
        bool_and(transaction_id is not null) over same_content as have_ids
    from sampled
    window same_content as (partition by content_hash)
),

stretches as (
    select
        source_number,
        mode(if(first_number = source_number, last_number, first_number)) as other_number,
        count(*) as count_shared,
        min(booked_at) as first_at,
        max(booked_at) as last_at
    from marked
    where first_number < last_number and not have_ids
    group by source_number
)

select
    $month::integer as month_index,
    stretches.source_number,
    stretches.other_number,
    stretches.count_shared,
    stretches.first_at,
    stretches.count_shared / count(*) as shared
from stretches
inner join marked
    on
        stretches.source_number = marked.source_number
        and marked.booked_at between stretches.first_at and stretches.last_at
group by stretches.source_number, stretches.other_number, stretches.count_shared, stretches.first_at
