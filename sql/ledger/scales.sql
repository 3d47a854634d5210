-- A row for each file's month and each month near it: how many times larger or smaller the same
-- client's amounts of the same kind typically are.
with sizes as (
    select
        source_number,
        month_index,
        hash(client_id, type, amount > 0) as kind,
        avg(ln(abs(amount::double))) as log_size
    from sampled
    where amount <> 0
    group by source_number, month_index, kind
)

select
    own.source_number,
    own.month_index,
    other.month_index as other_index,
    exp(abs(median(own.log_size - other.log_size))) as departure
from sizes as own
inner join (
    select
        sizes.month_index,
        sizes.kind,
        avg(sizes.log_size) as log_size
    from sizes
    group by sizes.month_index, sizes.kind
) as other on own.kind = other.kind
where abs(own.month_index - other.month_index) between 1 and $reach
group by own.source_number, own.month_index, other.month_index
having count(*) >= $min_clients
