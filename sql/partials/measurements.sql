-- One row for each month of a bucket: the counts that the partials gate judges.
select
    month_index,
    sum(count_rows)::bigint as rows_in_partials,
    count(*) - count(distinct client_id) as repeated_clients,
    count(*) filter (
        value_debit is distinct from
        value_ussd + value_app + value_inet + value_do + value_so + value_cw
        + value_pos + value_cnp + value_branch + value_elec + value_air + value_other
    ) as clients_with_unexplained_value,
    count(*) filter (
        count_debit is distinct from
        count_ussd + count_app + count_inet + count_do + count_so + count_cw
        + count_pos + count_cnp + count_branch + count_elec + count_air + count_other
    ) as clients_with_unexplained_debits,
    count(*) filter (
        value_credit < 0 or value_debit < 0 or count_credit + count_debit > count_rows
    ) as clients_with_impossible_flows,
    count(*) filter (
        positive_days not between 0 and 31 or days_above_10 > positive_days
    ) as clients_with_impossible_days
from partials
group by month_index
