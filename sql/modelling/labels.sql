-- A row for each client of the longest window. An ineligible client has no segment.
select
    clients.client_id,
    assigned.segment,
    case
        when assigned.is_outlier then 'outlier'
        when assigned.segment is not null then 'segmented'
        else clients.status
    end as status
from clients
left join assigned on clients.client_id = assigned.client_id
order by clients.client_id
