-- One row for each client with a debit in the month, and two columns for each channel, such as
-- POS_spent and POS_payments.
pivot (
    from by_type
    where is_debit
)
on channel in channel_code
using sum(total) as spent, sum(entries) as payments
group by client_number
