-- A row for each file's month: what its balances and types say about its signs. A row adds up if
-- the balance before it is the balance after another, whatever their order.
with balances as (
    select distinct hash(client_id, account_id, month_index, balance) as standing
    from sampled
    where balance is not null
),

marked as (
    select
        source_number,
        month_index,
        amount,
        balance,
        type in ('pos', 'cnp', 'cw', 'elec', 'air') as is_spending,
        hash(client_id, account_id, month_index, (balance - amount)::decimal(18, 4)) as if_signed,
        hash(client_id, account_id, month_index, (balance + amount)::decimal(18, 4)) as if_flipped
    from sampled
    where amount <> 0
)

select
    source_number,
    month_index,
    count(balance) as count_balances,
    count(*) filter (where if_signed in (select balances.standing from balances))
        as count_adding_up,
    count(*) filter (where if_flipped in (select balances.standing from balances)) as count_flipped,
    count(*) filter (where is_spending) as count_spending,
    count(*) filter (where is_spending and amount > 0) as count_positive_spending
from marked
group by source_number, month_index
