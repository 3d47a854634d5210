-- One row for each rule and each client with a row in the longest window: whether the client
-- is eligible, or else the first test that it fails, and the months that decide it.
with months_passed as (
    select
        rules.rule_number,
        partials.client_id,
        any_value(rules.min_months) as min_months,
        any_value(rules.min_inflow = 0 and rules.min_debits = 0) as asks_nothing,
        count(*) filter (partials.count_rows > 0) as months_seen,
        count(*) filter (
            partials.month_index > $as_of - rules.months and partials.count_rows > 0
        ) as months_active,
        count(*) filter (
            partials.month_index > $as_of - rules.months
            and partials.count_rows > 0
            and partials.value_credit >= rules.min_inflow::decimal(18, 4)
        ) as months_with_inflow,
        count(*) filter (
            partials.month_index > $as_of - rules.months
            and partials.value_credit >= rules.min_inflow::decimal(18, 4)
            and partials.count_debit >= rules.min_debits
        ) as good_months,
        min(partials.first_month) as first_month,
        min(partials.month_index) filter (
            partials.value_credit >= rules.min_inflow::decimal(18, 4)
            and partials.count_debit >= rules.min_debits
        ) as first_good_month,
        max(partials.month_index) filter (
            partials.count_credit + partials.count_debit > 0
        ) as last_payment_month
    from partials
    cross join rules
    group by rules.rule_number, partials.client_id
)

select
    rule_number,
    client_id,
    case
        when asks_nothing or good_months >= min_months then 'eligible'
        when months_active < min_months then 'too_few_months'
        when months_with_inflow < min_months then 'low_inflow'
        else 'few_debits'
    end as status,
    months_active,
    months_with_inflow,
    good_months,
    first_month,
    first_good_month,
    last_payment_month
from months_passed
where months_seen > 0
order by rule_number, client_id
