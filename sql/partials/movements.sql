-- One row for each transaction of the month, in the order in which balances are followed.
select
    accounts.client_number::integer as client_number,
    accounts.account_number::integer as account_number,
    transactions.amount,
    transactions.balance,
    transactions.type::transaction_type as kind,
    epoch_us(transactions.booked_at) - epoch_us($first_day::timestamp) as time_in_month,
    kind in ('insuf_funds', 'do_insuf_funds', 'do_dispute') as is_event,
    not is_event and kind not in ('fee', 'interest', 'own_transfer') as is_flow
from transactions
inner join accounts
    on
        transactions.client_id = accounts.client_id
        and transactions.account_id = accounts.account_id
order by account_number, time_in_month
