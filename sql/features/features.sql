-- The standard features, for each row of one client's totals over one window.
-- `columns` repeats a line for each column that matches, and \1 is the part in brackets. So the
-- seven lines for channels serve every channel that the partials have.
-- noqa: disable=capitalisation.identifiers, references
select
    -- Totals
    total(value_credit) as Val_Ct_Tran,
    total(count_credit) as Num_Ct_Tran,
    ratio(total(value_credit), months_with(count_credit)) as Ave_Ct,
    total(value_debit) as Val_Dt_Tran,
    total(count_debit) as Num_Dt_Tran,
    ratio(total(value_debit), months_with(count_debit)) as Ave_Dt,
    -- Channels. One that was never used has a latest month of 0, and so a Time_Since of 1.
    total(columns('^(.*)_spent$')) as "Val_\1",
    total(columns('^(.*)_payments$')) as "Num_\1",
    ratio(total(columns('^(.*)_spent$')), months_with(columns('^(.*)_spent$'))) as "Ave_\1",
    months_with(columns('^(.*)_payments$')) / horizon as "Num_\1_Months",
    least($as_of - latest_with(columns('^(.*)_payments$')), horizon) / horizon as "Time_Since_\1",
    ratio(total(columns('^(.*)_spent$')), total(value_debit)) as "\1_Perc",
    ratio(total(columns('^(.*)_payments$')), total(count_debit)) as "\1_NumPerc",
    -- Cash
    total(CW_spent) / greatest(total(POS_spent), $money_scale) as Ratio_CW_POS,
    coalesce(total(CW_spent) / nullif(
        greatest(by_month(opening_balance)[horizon]::double, 0) + total(value_credit), 0
    ), 0) as CW_Util,
    ratio(total(columns('^count_sweeps_(.*)')), total(CW_payments)) as "CSWEEP_P\1_NumPerc",
    -- Events and loans
    total(count_insuf_funds) as InsufFunds,
    total(count_do_insuf_funds) as DO_InsufFunds,
    total(count_do_dispute) as DO_Dispute,
    total(count_naedo) as Naedo,
    total(count_loan) as Num_Loan,
    months_with(count_loan) / horizon as Num_Loan_Months,
    -- Large flows
    ratio(total(columns('^debits_above_(.*)')), total(count_debit)) as "Ratio_Out_Above_\1",
    ratio(total(columns('^credits_above_(.*)')), total(count_credit)) as "Ratio_In_Above_\1",
    -- Balances
    ratio(total(columns('^days_above_(.*)')), total(positive_days)) as "Ave_Days_Above_\1",
    ratio(total(sum_positive_balance), total(positive_days)) as Avg_Dep_Bal,
    coalesce(list_avg(by_month(spend_ratio)), 0) as Dep_Bal_Spend_Ratio,
    -- Days to spend
    mean_days(previous_days_to_spend_90, days_to_spend_90) as AVG_TTSB90,
    mean_days(previous_days_to_spend_75, days_to_spend_75) as AVG_TTSB75,
    mean_days(previous_days_to_spend_50, days_to_spend_50) as AVG_TTSB50,
    mean_days(previous_days_to_spend_25, days_to_spend_25) as AVG_TTSB25,
    -- Beyond the thesis
    coalesce($last_day::date - list_max(by_month(last_flow_on)), window_days) as Days_Since_Last,
    $as_of - at_end(first_month) + 1 as Months_As_Client,
    regularity(by_month(value_credit)) as Income_Regularity,
    ratio(total(overdrawn_days), total(month_days)) as Overdrawn_Perc,
    ratio(total(value_weekend), total(value_debit)) as Weekend_Perc
from totals
