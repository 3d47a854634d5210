-- The rows of `months_passed`, which activity.py counts, with whether each client is eligible, or
-- else the first test that it fails.
select
    *,  -- noqa: AM04
    case
        when asks_nothing or good_months >= min_months then 'eligible'
        when months_active < min_months then 'too_few_months'
        when months_with_inflow < min_months then 'low_inflow'
        else 'few_debits'
    end as status
from months_passed
