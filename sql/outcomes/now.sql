-- A row for each client of the view `partials`, eligible or not: whether they had a transaction
-- in the as-of month, and the features Val_Ct_Tran and Avg_Dep_Bal over the view's months.
select
    client_id,
    bool_or(month_index = $as_of and count_rows > 0) as is_active,
    sum(value_credit)::double as inflows,
    ratio(sum(sum_positive_balance), sum(positive_days)) as balance
from partials
group by client_id
