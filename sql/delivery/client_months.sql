-- A row for each month of each client who is in all the months' samples: its activity, and how its
-- accounts link up with their other months.
with linked as (
    select
        *,
        abs(opening - lag(closing) over in_time) as jump_in,
        abs(lead(opening) over in_time - closing) as jump_out,
        lag(month_index) over in_time is null as is_first,
        lead(month_index, 1, $as_of + 1) over in_time as next_index
    from accounts
    where client & ($stride - 1)::ubigint = 0
    window in_time as (partition by client, account_id order by month_index)
),

-- A new account that has the id of an older one in another spelling, or goes on from its balance.
respelled as (
    select distinct
        newer.month_index,
        newer.client
    from linked as newer
    inner join linked as older
        on
            newer.client = older.client
            and newer.account_id <> older.account_id
            and newer.month_index between older.month_index and older.next_index - 1
    where
        newer.is_first
        and not (older.is_first and older.month_index = newer.month_index)
        and (
            (abs(newer.opening) > 1 and abs(newer.opening - older.closing) < 0.005)
            or (
                id_stem(newer.account_id) = id_stem(older.account_id)
                and differ_by_prefix(plain_id(newer.account_id), plain_id(older.account_id))
            )
        )
),

chains as (
    select
        month_index,
        client,
        sum(count_breaks)::bigint as count_breaks,
        coalesce(max(jump_in), 0) as jump,
        bool_and(is_whole and coalesce(greatest(jump_in, jump_out), 0) <= 2) as is_chained,
        count(jump_out) > 0 as is_followed,
        bool_and(is_first and coalesce(abs(opening) <= 1, false)) as opens_empty
    from linked
    group by month_index, client
)

select
    activity.*,  -- noqa: AM04
    chains.count_breaks,
    chains.jump,
    chains.is_chained,
    chains.is_followed,
    chains.opens_empty,
    respelled.client is not null as has_respelled_account
from activity
inner join chains on activity.month_index = chains.month_index and activity.client = chains.client
left join respelled
    on activity.month_index = respelled.month_index and activity.client = respelled.client
