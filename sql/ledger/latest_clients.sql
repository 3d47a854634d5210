-- Each client's latest rows up to $month, from the view `dated_clients`: v0 is the id, and the
-- other columns follow. Rows that are alike count once.
with latest as (
    select *
    from dated_clients
    where since <= $month
    qualify not $is_dated or since = max(since) over (partition by v0)
)

select
    min(position) as position,  -- noqa: RF04
    columns('^v')
from latest
group by all
