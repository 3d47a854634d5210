-- The rows of `statuses`, with what kind of client each one that is not eligible is.
with judged as (
    select
        *,
        $as_of - first_month + 1 as months_as_client,
        -- Someone who joins late in a month may fail that month alone, and is still too new.
        first_month > $first_known_month
        and first_good_month > first_month
        and good_months = min_months - 1 as failed_only_on_joining
    from statuses
),

kinds as (
    select
        *,
        case
            when status = 'eligible' then null
            when coalesce(last_payment_month < $as_of, true) then 'leaver'
            when months_as_client < min_months then 'joiner'
            when months_as_client = min_months and failed_only_on_joining then 'joiner'
            else 'other'
        end as kind
    from judged
)

select
    client_id,
    status,
    kind,
    months_as_client::smallint as months_as_client,
    months_active::smallint as months_active,
    months_with_inflow::smallint as months_with_inflow,
    good_months::smallint as good_months,
    ($as_of - last_payment_month)::smallint as months_since_payment,
    case
        when kind = 'joiner' and good_months >= $fewest_good_months
            then $as_of - first_good_month + 1
    end::smallint as provisional_months,
    $bucket::smallint as bucket
from kinds
order by client_id
