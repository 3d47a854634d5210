-- A row for each client of the longest window. An ineligible client has no segment.
select
    clients.client_id,
    assigned.segment,
    names.segment_name,
    case
        when assigned.is_outlier then 'outlier'
        when assigned.segment is not null then 'segmented'
        else clients.status
    end as status,
    previous.segment as previous_segment,
    round(assigned.confidence::double, 4) as confidence,
    joiners.provisional_segment
from clients
left join assigned on clients.client_id = assigned.client_id
left join joiners on clients.client_id = joiners.client_id
left join names on assigned.segment = names.segment
left join previous on clients.client_id = previous.client_id
order by clients.client_id
