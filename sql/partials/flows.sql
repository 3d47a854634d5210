-- One row for each client with a transaction in the month: its debits, credits and events.
with by_type as (
    -- Few aggregates over many rows here, so that the many aggregates below see few rows.
    select
        client_number,
        type_code,
        case when is_flow then sign(amount) else 0 end as direction,
        count(*) as entries,
        abs(sum(amount)::decimal(18, 4)) as total
    from movements
    group by client_number, type_code, direction
),

named as (
    select
        client_number,
        entries,
        total,
        enum_range(null::transaction_type)[type_code + 1]::transaction_type as kind,
        direction > 0 as is_credit,
        direction < 0 as is_debit
    from by_type
)

select
    client_number,
    sum(entries) as count_rows,
    sum(total) filter (is_credit) as value_credit,
    sum(entries) filter (is_credit) as count_credit,
    sum(total) filter (is_debit) as value_debit,
    sum(entries) filter (is_debit) as count_debit,
    sum(total) filter (is_debit and kind = 'ussd') as value_ussd,
    sum(entries) filter (is_debit and kind = 'ussd') as count_ussd,
    sum(total) filter (is_debit and kind = 'app') as value_app,
    sum(entries) filter (is_debit and kind = 'app') as count_app,
    sum(total) filter (is_debit and kind = 'inet') as value_inet,
    sum(entries) filter (is_debit and kind = 'inet') as count_inet,
    sum(total) filter (is_debit and kind in ('do', 'naedo')) as value_do,
    sum(entries) filter (is_debit and kind in ('do', 'naedo')) as count_do,
    sum(total) filter (is_debit and kind = 'so') as value_so,
    sum(entries) filter (is_debit and kind = 'so') as count_so,
    sum(total) filter (is_debit and kind = 'cw') as value_cw,
    sum(entries) filter (is_debit and kind = 'cw') as count_cw,
    sum(total) filter (is_debit and kind = 'pos') as value_pos,
    sum(entries) filter (is_debit and kind = 'pos') as count_pos,
    sum(total) filter (is_debit and kind = 'cnp') as value_cnp,
    sum(entries) filter (is_debit and kind = 'cnp') as count_cnp,
    sum(total) filter (is_debit and kind = 'branch') as value_branch,
    sum(entries) filter (is_debit and kind = 'branch') as count_branch,
    sum(total) filter (is_debit and kind = 'elec') as value_elec,
    sum(entries) filter (is_debit and kind = 'elec') as count_elec,
    sum(total) filter (is_debit and kind = 'air') as value_air,
    sum(entries) filter (is_debit and kind = 'air') as count_air,
    sum(total) filter (is_debit and kind in ('loan', 'other')) as value_other,
    sum(entries) filter (is_debit and kind in ('loan', 'other')) as count_other,
    sum(entries) filter (is_debit and kind = 'naedo') as count_naedo,
    sum(entries) filter (kind = 'loan') as count_loan,
    sum(entries) filter (kind = 'insuf_funds') as count_insuf_funds,
    sum(entries) filter (kind = 'do_insuf_funds') as count_do_insuf_funds,
    sum(entries) filter (kind = 'do_dispute') as count_do_dispute
from named
group by client_number
