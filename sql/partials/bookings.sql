-- One row for each transaction of the month, ready to be numbered by client and account.
select
    client_id,
    account_id,
    amount,
    balance,
    category,
    enum_code(type::transaction_type) as type_code,
    epoch_us(booked_at) - epoch_us($first_day::timestamp) as time_in_month
from transactions
