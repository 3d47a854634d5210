-- The partials of each short window, as those of a client of its own who joined at its start.
-- noqa: disable=references, ambiguous.column_count
with inside as (
    select
        whole_partials.*,
        windows.window_id,
        $as_of - windows.months + 1 as start_month
    from whole_partials
    inner join windows on whole_partials.client_id = windows.client_id
    where whole_partials.month_index > $as_of - windows.months
)

select
    * replace (
        window_id as client_id,
        start_month as first_month,
        if(month_index > start_month, previous_days_to_spend_90, null) as previous_days_to_spend_90,
        if(month_index > start_month, previous_days_to_spend_75, null) as previous_days_to_spend_75,
        if(month_index > start_month, previous_days_to_spend_50, null) as previous_days_to_spend_50,
        if(month_index > start_month, previous_days_to_spend_25, null) as previous_days_to_spend_25
    )
from inside
