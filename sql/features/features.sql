-- One row for each eligible client: the 120 features of one window. A channel's `latest` month
-- is 0 if it was never used, which puts its Time_Since at the cap of 1.
-- The published names are in mixed case:
-- noqa: disable=capitalisation.identifiers
with eligible as (
    select
        window_totals.*,
        quality.quality_banking
    from window_totals
    inner join quality on window_totals.client_id = quality.client_id
)

select
    client_id,
    -- Totals
    total_credit as Val_Ct_Tran,
    entries_credit as Num_Ct_Tran,
    ratio(total_credit, months_credit) as Ave_Ct,
    total_debit as Val_Dt_Tran,
    entries_debit as Num_Dt_Tran,
    ratio(total_debit, months_debit) as Ave_Dt,
    -- USSD
    total_ussd as Val_USSD,
    entries_ussd as Num_USSD,
    ratio(total_ussd, months_ussd) as Ave_USSD,
    months_ussd / $horizon as Num_USSD_Months,
    least(($as_of - latest_ussd) / $horizon, 1) as Time_Since_USSD,
    ratio(total_ussd, total_debit) as USSD_Perc,
    ratio(entries_ussd, entries_debit) as USSD_NumPerc,
    -- App
    total_app as Val_App,
    entries_app as Num_App,
    ratio(total_app, months_app) as Ave_App,
    months_app / $horizon as Num_App_Months,
    least(($as_of - latest_app) / $horizon, 1) as Time_Since_App,
    ratio(total_app, total_debit) as App_Perc,
    ratio(entries_app, entries_debit) as App_NumPerc,
    -- INET
    total_inet as Val_INET,
    entries_inet as Num_INET,
    ratio(total_inet, months_inet) as Ave_INET,
    months_inet / $horizon as Num_INET_Months,
    least(($as_of - latest_inet) / $horizon, 1) as Time_Since_INET,
    ratio(total_inet, total_debit) as INET_Perc,
    ratio(entries_inet, entries_debit) as INET_NumPerc,
    -- DO
    total_do as Val_DO,
    entries_do as Num_DO,
    ratio(total_do, months_do) as Ave_DO,
    months_do / $horizon as Num_DO_Months,
    least(($as_of - latest_do) / $horizon, 1) as Time_Since_DO,
    ratio(total_do, total_debit) as DO_Perc,
    ratio(entries_do, entries_debit) as DO_NumPerc,
    -- SO
    total_so as Val_SO,
    entries_so as Num_SO,
    ratio(total_so, months_so) as Ave_SO,
    months_so / $horizon as Num_SO_Months,
    least(($as_of - latest_so) / $horizon, 1) as Time_Since_SO,
    ratio(total_so, total_debit) as SO_Perc,
    ratio(entries_so, entries_debit) as SO_NumPerc,
    -- CW
    total_cw as Val_CW,
    entries_cw as Num_CW,
    ratio(total_cw, months_cw) as Ave_CW,
    months_cw / $horizon as Num_CW_Months,
    least(($as_of - latest_cw) / $horizon, 1) as Time_Since_CW,
    ratio(total_cw, total_debit) as CW_Perc,
    ratio(entries_cw, entries_debit) as CW_NumPerc,
    -- POS
    total_pos as Val_POS,
    entries_pos as Num_POS,
    ratio(total_pos, months_pos) as Ave_POS,
    months_pos / $horizon as Num_POS_Months,
    least(($as_of - latest_pos) / $horizon, 1) as Time_Since_POS,
    ratio(total_pos, total_debit) as POS_Perc,
    ratio(entries_pos, entries_debit) as POS_NumPerc,
    -- CNP
    total_cnp as Val_CNP,
    entries_cnp as Num_CNP,
    ratio(total_cnp, months_cnp) as Ave_CNP,
    months_cnp / $horizon as Num_CNP_Months,
    least(($as_of - latest_cnp) / $horizon, 1) as Time_Since_CNP,
    ratio(total_cnp, total_debit) as CNP_Perc,
    ratio(entries_cnp, entries_debit) as CNP_NumPerc,
    -- Branch
    total_branch as Val_Branch,
    entries_branch as Num_Branch,
    ratio(total_branch, months_branch) as Ave_Branch,
    months_branch / $horizon as Num_Branch_Months,
    least(($as_of - latest_branch) / $horizon, 1) as Time_Since_Branch,
    ratio(total_branch, total_debit) as Branch_Perc,
    ratio(entries_branch, entries_debit) as Branch_NumPerc,
    -- Elec
    total_elec as Val_Elec,
    entries_elec as Num_Elec,
    ratio(total_elec, months_elec) as Ave_Elec,
    months_elec / $horizon as Num_Elec_Months,
    least(($as_of - latest_elec) / $horizon, 1) as Time_Since_Elec,
    ratio(total_elec, total_debit) as Elec_Perc,
    ratio(entries_elec, entries_debit) as Elec_NumPerc,
    -- Air
    total_air as Val_Air,
    entries_air as Num_Air,
    ratio(total_air, months_air) as Ave_Air,
    months_air / $horizon as Num_Air_Months,
    least(($as_of - latest_air) / $horizon, 1) as Time_Since_Air,
    ratio(total_air, total_debit) as Air_Perc,
    ratio(entries_air, entries_debit) as Air_NumPerc,
    -- Debits in no channel
    total_other as Val_Other,
    ratio(total_other, total_debit) as Other_Perc,
    -- Cash
    total_cw / greatest(total_pos, $money_scale) as Ratio_CW_POS,
    ratio(total_cw, greatest(first_balance, 0) + total_credit) as CW_Util,
    ratio(sweeps_90, entries_cw) as CSWEEP_P90_NumPerc,
    ratio(sweeps_80, entries_cw) as CSWEEP_P80_NumPerc,
    ratio(sweeps_70, entries_cw) as CSWEEP_P70_NumPerc,
    -- Events and loans
    entries_insuf_funds as InsufFunds,
    entries_do_insuf_funds as DO_InsufFunds,
    entries_do_dispute as DO_Dispute,
    entries_naedo as Naedo,
    entries_loan as Num_Loan,
    months_loan / $horizon as Num_Loan_Months,
    coalesce(quality_banking, 0) as Quality_Banking,
    -- Large flows
    ratio(debits_over_1k, entries_debit) as Ratio_Out_Above_1k,
    ratio(debits_over_5k, entries_debit) as Ratio_Out_Above_5k,
    ratio(debits_over_10k, entries_debit) as Ratio_Out_Above_10k,
    ratio(debits_over_20k, entries_debit) as Ratio_Out_Above_20k,
    ratio(credits_over_1k, entries_credit) as Ratio_In_Above_1k,
    ratio(credits_over_5k, entries_credit) as Ratio_In_Above_5k,
    ratio(credits_over_10k, entries_credit) as Ratio_In_Above_10k,
    ratio(credits_over_20k, entries_credit) as Ratio_In_Above_20k,
    -- Balances
    ratio(days_over_10, days_positive) as Ave_Days_Above_10,
    ratio(days_over_100, days_positive) as Ave_Days_Above_100,
    ratio(days_over_500, days_positive) as Ave_Days_Above_500,
    ratio(days_over_1000, days_positive) as Ave_Days_Above_1000,
    ratio(days_over_2500, days_positive) as Ave_Days_Above_2500,
    ratio(days_over_5000, days_positive) as Ave_Days_Above_5000,
    ratio(days_over_10000, days_positive) as Ave_Days_Above_10000,
    ratio(days_over_20000, days_positive) as Ave_Days_Above_20000,
    ratio(days_over_50000, days_positive) as Ave_Days_Above_50000,
    ratio(total_positive_balance, days_positive) as Avg_Dep_Bal,
    coalesce(mean_spend_ratio, 0) as Dep_Bal_Spend_Ratio,
    -- Days to spend: the as-of month counts only if its spell has ended
    mean_days(closed_days_90, closed_months, open_days_90) as AVG_TTSB90,
    mean_days(closed_days_75, closed_months, open_days_75) as AVG_TTSB75,
    mean_days(closed_days_50, closed_months, open_days_50) as AVG_TTSB50,
    mean_days(closed_days_25, closed_months, open_days_25) as AVG_TTSB25
from eligible
