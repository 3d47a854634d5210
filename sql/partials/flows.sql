-- One row for each client with a transaction in the month: its debits, credits and events.
select
    client_number,
    sum(entries) as count_rows,
    sum(total) filter (is_credit) as value_credit,
    sum(entries) filter (is_credit) as count_credit,
    sum(total) filter (is_debit) as value_debit,
    sum(entries) filter (is_debit) as count_debit,
    sum(at_weekends) filter (is_debit) as value_weekend,
    sum(entries) filter (is_debit and kind = 'naedo') as count_naedo,
    sum(entries) filter (kind = 'loan') as count_loan,
    sum(entries) filter (kind = 'insuf_funds') as count_insuf_funds,
    sum(entries) filter (kind = 'do_insuf_funds') as count_do_insuf_funds,
    sum(entries) filter (kind = 'do_dispute') as count_do_dispute,
    max(last_day) filter (is_credit or is_debit) as last_day
from by_type
group by client_number
