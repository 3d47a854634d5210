-- A row for each file's month and each month near it: the share of rows whose sign is not that of
-- the same client's amounts of the same type and rough size.
with signs as (
    select
        source_number,
        month_index,
        hash(client_id, type, floor(log2(abs(amount::double)) / 2)) as kind,
        count(*) as count_rows,
        count(*) filter (where amount > 0) as count_credits
    from sampled
    where amount <> 0
    group by source_number, month_index, kind
),

usual as (
    select
        month_index,
        kind,
        sum(count_credits) / sum(count_rows) as credit_share
    from signs
    group by month_index, kind
)

select
    own.source_number,
    own.month_index,
    usual.month_index as other_index,
    sum(
        own.count_credits * (1 - usual.credit_share)
        + (own.count_rows - own.count_credits) * usual.credit_share
    ) / sum(own.count_rows) as departure
from signs as own
inner join usual on own.kind = usual.kind
where abs(own.month_index - usual.month_index) between 1 and $reach
group by own.source_number, own.month_index, usual.month_index
having count(*) >= $min_clients
