-- A row for each sampled account of a month. In a whole chain, in whatever order, each balance
-- before a row is the balance after another. Only the opening and the closing are left over.
with ends as (
    select
        hash(month_index, client, account_id) as account_hash,
        unnest([balance::double - amount::double, balance::double]) as standing,
        unnest([1, -1]) as side
    from sampled
    where balance is not null and not is_event
    -- Windows without an order of their own follow this one, in half the time.
    order by account_hash, standing
),

stepped as (
    select
        *,
        -- Banks round: balances within one unit of each other count as the same.
        coalesce(
            account_hash <> lag(account_hash) over () or standing - lag(standing) over () > 1, true
        ) as is_step
    from ends
),

levelled as (
    select
        *,
        -- The linter knows no frame without an order.
        sum(is_step::integer) over (rows unbounded preceding) as level_number  -- noqa: PRS
    from stepped
),

left_over as (
    select
        account_hash,
        min(standing) as standing,
        sum(side) as surplus
    from levelled
    group by account_hash, level_number
),

chains as (
    select
        account_hash,
        sum(greatest(surplus, 0)) as count_pieces,
        min(standing) filter (surplus > 0) as opening,
        min(standing) filter (surplus < 0) as closing
    from left_over
    group by account_hash
),

counts as (
    select
        month_index,
        client,
        account_id,
        count(*) filter (balance is null and not is_event) as count_unreported
    from sampled
    group by month_index, client, account_id
)

select
    counts.month_index,
    counts.client,
    counts.account_id,
    greatest(chains.count_pieces - 1 - counts.count_unreported, 0)::bigint as count_breaks,
    counts.count_unreported = 0 and coalesce(chains.count_pieces, 0) <= 1 as is_whole,
    if(is_whole, chains.opening, null) as opening,
    if(is_whole, chains.closing, null) as closing
from counts
left join chains on hash(counts.month_index, counts.client, counts.account_id) = chains.account_hash
