-- One row for each client with a cash withdrawal in the month: those that took most of the balance.
select
    client_number,
    count(*) filter (-amount * 10 >= (balance - amount) * 9) as count_sweeps_90,
    count(*) filter (-amount * 10 >= (balance - amount) * 8) as count_sweeps_80,
    count(*) filter (-amount * 10 >= (balance - amount) * 7) as count_sweeps_70
from withdrawals
group by client_number
