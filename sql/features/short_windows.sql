-- One row for each short window: that of each joiner, and one of every such length for some
-- established clients. Those also get the whole horizon, which gives the segment to be learnt.
with joiners as (
    select
        client_id,
        bucket,
        least(provisional_months, $horizon) as months
    from clients
    where provisional_months is not null
),

established as (
    select
        client_id,
        bucket
    from clients
    where status = 'eligible' and months_as_client >= $horizon
    order by md5_number(client_id), client_id
    limit $size
),

lengths as (
    select months from joiners
    union
    select $horizon as months from joiners
)

select
    client_id,
    bucket,
    months,
    true as is_joiner
from joiners
union all
select
    established.client_id,
    established.bucket,
    lengths.months,
    false as is_joiner
from established
cross join lengths
order by months, client_id
