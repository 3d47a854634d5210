-- One row for a bucket's month, if it has clients: the counts that the partials gate judges.
select
    month_index,
    sum(count_rows)::bigint as rows_in_partials,
    count(*) - count(distinct client_id) as repeated_clients,
    count_if(value_debit is distinct from list_sum([*columns('_spent$')]))::bigint
        as clients_with_unexplained_value,
    count_if(count_debit is distinct from list_sum([*columns('_payments$')]))::bigint
        as clients_with_unexplained_debits,
    count(*) filter (
        value_credit < 0 or value_debit < 0 or count_credit + count_debit > count_rows
    ) as clients_with_impossible_flows,
    count(*) filter (
        positive_days not between 0 and 31 or days_above_10 > positive_days
    ) as clients_with_impossible_days
from partials
group by month_index
