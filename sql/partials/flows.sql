-- One row for each client with a transaction in the month: its debits, credits and events.
with flows as (
    select
        client_number,
        sum(entries) as count_rows,
        sum(total) filter (is_credit) as value_credit,
        sum(entries) filter (is_credit) as count_credit,
        sum(total) filter (is_debit) as value_debit,
        sum(entries) filter (is_debit) as count_debit,
        sum(at_weekends) filter (is_debit) as value_weekend,
        max(last_day) filter (is_credit or is_debit) as last_day
    from by_type
    group by client_number
),

-- These types have few rows, so they are added up apart.
rare as (
    select
        client_number,
        sum(entries) filter (is_debit and kind = 'naedo') as count_naedo,
        sum(entries) filter (kind = 'loan') as count_loan,
        sum(entries) filter (kind = 'insuf_funds') as count_insuf_funds,
        sum(entries) filter (kind = 'do_insuf_funds') as count_do_insuf_funds,
        sum(entries) filter (kind = 'do_dispute') as count_do_dispute
    from by_type
    where kind in ('naedo', 'loan', 'insuf_funds', 'do_insuf_funds', 'do_dispute')
    group by client_number
)

select
    flows.*,  -- noqa: AM04
    rare.* exclude (client_number)  -- noqa: RF02
from flows
left join rare on flows.client_number = rare.client_number
