-- A row for each client whom the client table lists under another form of the id.
with clients as (
    select distinct client_id
    from stored
),

unmatched as (
    select
        clients.client_id,
        client_table.client_id as listed_id,
        coalesce(clients.client_id, client_table.client_id) as id
    from clients
    full join client_table on clients.client_id = client_table.client_id
    where clients.client_id is null or client_table.client_id is null
)

select
    min(client_id) as client_id,
    min(listed_id) as listed_id
from unmatched
group by
    regexp_replace(regexp_replace(lower(id), '[.,]0+$|[^\pL\pN]', '', 'g'), '^(\D*)0+', '\1')
having count(client_id) > 0 and count(listed_id) > 0
