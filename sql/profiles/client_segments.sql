-- The segment of each segmented client of the client table, by its row there.
select
    listed.place,
    labels.segment
from listed
inner join labels on listed.client_id = labels.client_id
where labels.segment is not null
