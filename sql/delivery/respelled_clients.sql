-- A row for each month: its sampled clients, and the new ones whose id is an older one in another
-- spelling. Ids that differ by a prefix may be two clients, unless the older one is gone.
with sampled_ids as (
    select
        *,
        min(month_index) over (partition by client) as first_index,
        lead(month_index) over (partition by client order by month_index) as next_index
    from ids
    where stem & ($stride - 1)::ubigint = 0
),

respelled as (
    select distinct newer.client
    from sampled_ids as newer
    inner join sampled_ids as older
        on newer.stem = older.stem and newer.month_index = older.month_index + 1
    where
        newer.month_index = newer.first_index
        and (
            newer.plain_client_id = older.plain_client_id
            or (
                older.next_index is distinct from newer.month_index
                and differ_by_prefix(newer.plain_client_id, older.plain_client_id)
            )
        )
)

select
    month_index,
    count(*) as count_clients,
    coalesce(
        list(client order by client) filter (
            month_index = first_index and client in (select respelled.client from respelled)
        ),
        []
    ) as respelled
from sampled_ids
group by month_index
order by month_index
