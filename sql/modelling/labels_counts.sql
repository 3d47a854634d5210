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
    ) as count_wrong_status
from labels
full join clients on labels.client_id = clients.client_id
