-- One row for each client with a flow above the lowest threshold in the month.
select
    client_number,
    count(*) filter (amount > 1000 * getvariable('money_scale')) as credits_above_1k,
    count(*) filter (amount > 5000 * getvariable('money_scale')) as credits_above_5k,
    count(*) filter (amount > 10000 * getvariable('money_scale')) as credits_above_10k,
    count(*) filter (amount > 20000 * getvariable('money_scale')) as credits_above_20k,
    count(*) filter (amount < -1000 * getvariable('money_scale')) as debits_above_1k,
    count(*) filter (amount < -5000 * getvariable('money_scale')) as debits_above_5k,
    count(*) filter (amount < -10000 * getvariable('money_scale')) as debits_above_10k,
    count(*) filter (amount < -20000 * getvariable('money_scale')) as debits_above_20k
from movements
where direction <> 0 and abs(amount) > 1000 * getvariable('money_scale')
group by client_number
