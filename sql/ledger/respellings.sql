-- How the forms differ, commonest first. An id with stored rows of its own is another client's.
select
    case
        when lower(client_id) = lower(listed_id) then 'upper and lower case'
        when
            regexp_replace(lower(client_id), '^(\D*)0+', '\1')
            = regexp_replace(lower(listed_id), '^(\D*)0+', '\1')
            then 'leading zeros'
        else 'spaces, punctuation or decimals'
    end as difference,
    count(*) as count_clients
from respelled_clients
where listed_id not in (select stored.client_id from stored)
group by difference
order by count_clients desc, difference asc
