-- A row for each file's month that has rows of another file: their share of the rows in the
-- stretch of time that they cover. Rows that only look alike are a small share.
with contents as (
    select
        source_number,
        month_index,
        booked_at,
        hash(client_id, account_id, booked_at, amount, type, balance) as content_hash,
        transaction_id is not null as has_id
    from sampled
),

marked as (
    select
        source_number,
        month_index,
        booked_at,
        min(source_number) over same_content as first_number,
        max(source_number) over same_content as last_number,
        bool_and(has_id) over same_content as have_ids
    from contents
    window same_content as (partition by content_hash)
),

stretches as (
    select
        source_number,
        month_index,
        mode(if(first_number = source_number, last_number, first_number)) as other_number,
        count(*) as count_shared,
        min(booked_at) as first_at,
        max(booked_at) as last_at
    from marked
    where first_number < last_number and not have_ids
    group by source_number, month_index
)

select
    stretches.source_number,
    stretches.month_index,
    stretches.other_number,
    stretches.count_shared,
    stretches.first_at,
    stretches.count_shared / count(*) as shared
from stretches
inner join marked
    on
        stretches.source_number = marked.source_number
        and marked.booked_at between stretches.first_at and stretches.last_at
group by
    stretches.source_number,
    stretches.month_index,
    stretches.other_number,
    stretches.count_shared,
    stretches.first_at
