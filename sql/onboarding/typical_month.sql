-- In a typical month: the debits that four in five active clients reach, the middle client's
-- credits and spending, and the bank's money in and out.
with months as (
    select
        quantile_disc(count_debit, 0.2) as debits,
        median(value_credit) as middle_inflow,
        median(value_debit) as middle_outflow,
        sum(value_credit) as money_in,
        sum(value_debit) as money_out
    from partials
    where count_rows > 0
    group by month_index
)

select
    median(debits)::double as debits,
    median(middle_inflow)::double as middle_inflow,
    median(middle_outflow)::double as middle_outflow,
    median(money_in)::double as money_in,
    median(money_out)::double as money_out
from months
