-- A row for each file of a month: what its balances and types say about its signs. A row adds up
-- if the balance before it is the balance after another, whatever their order.
with balances as (
    select distinct hash(month_index, client, account_id, balance) as standing
    from sampled
    where balance is not null
),

marked as (
    select
        month_index,
        source_number,
        amount,
        balance,
        is_spending,
        hash(month_index, client, account_id, (balance - amount)::decimal(18, 4)) as if_signed,
        hash(month_index, client, account_id, (balance + amount)::decimal(18, 4)) as if_flipped
    from sampled
    where amount <> 0
    -- One busy client, such as a shop with its card takings, must not speak for the file.
    qualify
        row_number() over (
            partition by month_index, source_number, client order by content_hash
        ) <= 30
)

select
    month_index,
    source_number,
    count(balance) as count_balances,
    count(*) filter (where if_signed in (select balances.standing from balances))
        as count_adding_up,
    count(*) filter (where if_flipped in (select balances.standing from balances)) as count_flipped,
    count(*) filter (where is_spending) as count_spending,
    count(*) filter (where is_spending and amount > 0) as count_positive_spending
from marked
group by month_index, source_number
