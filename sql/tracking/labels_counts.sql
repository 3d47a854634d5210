-- What the labels gate judges: one row of counts, from the file as it was written.
select
    'labels.parquet' as place,
    count(*) - count(distinct labels.client_id) as count_repeated,
    count(*) filter (labels.client_id is null or clients.client_id is null) as count_unmatched,
    count(*) filter (clients.status = 'eligible' and labels.segment is null) as count_unlabelled,
    count(labels.segment) filter (clients.status != 'eligible') as count_labelled_ineligible,
    count(*) filter (labels.segment not between 1 and $k)  -- noqa: RF02
        as count_unknown_segment,
    count(*) filter (
        (labels.segment is null) = (labels.status in ('segmented', 'outlier'))
        or labels.status is null
    ) as count_wrong_status,
    count(labels.segment) filter (
        labels.segment_name is null or not coalesce(labels.confidence between 0 and 1, false)
    ) as count_incomplete,
    count(*) filter (
        (labels.provisional_segment is null) != (clients.provisional_months is null)
        or labels.provisional_segment not between 1 and $k  -- noqa: RF02
    ) as count_wrong_provisional
from labels
full join clients on labels.client_id = clients.client_id
