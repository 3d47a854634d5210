-- A row for each account of a month. Rows that are stored by account have it as their client.
select
    client_id,
    count(*) as count_rows,
    count(*) - count(type) as count_untyped
from stored
group by client_id
