-- One row for each client in the partials: the standard features of one window.
-- `columns` repeats a line for each column that matches, and \1 is the part in brackets. So the
-- seven lines for channels serve every channel that the partials have.
-- noqa: disable=capitalisation.identifiers, references
with in_window as (
    select
        *,
        month_index = $as_of as is_last,
        -- The window's first row closes the spell of a month that lies before the window.
        month_index = $as_of - $horizon + 1 as is_first
    from partials
)

select
    client_id,
    -- Totals
    sum(value_credit)::double as Val_Ct_Tran,
    sum(count_credit) as Num_Ct_Tran,
    ratio(sum(value_credit), count_if(count_credit > 0)) as Ave_Ct,
    sum(value_debit)::double as Val_Dt_Tran,
    sum(count_debit) as Num_Dt_Tran,
    ratio(sum(value_debit), count_if(count_debit > 0)) as Ave_Dt,
    -- Channels. One that was never used has a latest month of 0, and so a Time_Since of 1.
    sum(columns('^(.*)_spent$'))::double as "Val_\1",
    sum(columns('^(.*)_payments$')) as "Num_\1",
    ratio(sum(columns('^(.*)_spent$')), count_if(columns('^(.*)_spent$') > 0)) as "Ave_\1",
    count_if(columns('^(.*)_payments$') > 0) / $horizon as "Num_\1_Months",
    least(($as_of - max(sign(columns('^(.*)_payments$')) * month_index)) / $horizon, 1)
        as "Time_Since_\1",
    ratio(sum(columns('^(.*)_spent$')), sum(value_debit)) as "\1_Perc",
    ratio(sum(columns('^(.*)_payments$')), sum(count_debit)) as "\1_NumPerc",
    -- Cash
    sum(CW_spent)::double / greatest(sum(POS_spent)::double, $money_scale) as Ratio_CW_POS,
    ratio(
        sum(CW_spent),
        greatest(max(opening_balance) filter (is_first)::double, 0) + sum(value_credit)::double
    ) as CW_Util,
    ratio(sum(columns('^count_sweeps_(.*)')), sum(CW_payments)) as "CSWEEP_P\1_NumPerc",
    -- Events and loans
    sum(count_insuf_funds) as InsufFunds,
    sum(count_do_insuf_funds) as DO_InsufFunds,
    sum(count_do_dispute) as DO_Dispute,
    sum(count_naedo) as Naedo,
    sum(count_loan) as Num_Loan,
    count_if(count_loan > 0) / $horizon as Num_Loan_Months,
    -- Large flows
    ratio(sum(columns('^debits_above_(.*)')), sum(count_debit)) as "Ratio_Out_Above_\1",
    ratio(sum(columns('^credits_above_(.*)')), sum(count_credit)) as "Ratio_In_Above_\1",
    -- Balances
    ratio(sum(columns('^days_above_(.*)')), sum(positive_days)) as "Ave_Days_Above_\1",
    ratio(sum(sum_positive_balance), sum(positive_days)) as Avg_Dep_Bal,
    coalesce(avg(spend_ratio), 0) as Dep_Bal_Spend_Ratio,
    -- Days to spend: the as-of month counts only if its spell has ended
    mean_days(previous_days_to_spend_90, days_to_spend_90, is_first, is_last) as AVG_TTSB90,
    mean_days(previous_days_to_spend_75, days_to_spend_75, is_first, is_last) as AVG_TTSB75,
    mean_days(previous_days_to_spend_50, days_to_spend_50, is_first, is_last) as AVG_TTSB50,
    mean_days(previous_days_to_spend_25, days_to_spend_25, is_first, is_last) as AVG_TTSB25,
    -- Beyond the thesis
    coalesce($last_day::date - max(last_flow_on), $window_days) as Days_Since_Last,
    $as_of - min(first_month) + 1 as Months_As_Client,
    regularity(value_credit::decimal(38, 4)) as Income_Regularity,
    ratio(sum(overdrawn_days), sum(month_days)) as Overdrawn_Perc,
    ratio(sum(value_weekend), sum(value_debit)) as Weekend_Perc
from in_window
group by client_id
