-- One row: the clients of a month's stored accounts, those of the client table, and those in both.
with clients as (
    select distinct client_id
    from stored
)

select
    count(*) as count_clients,
    (select count(*) from client_table) as count_listed,
    count(*) filter (where client_id in (select client_table.client_id from client_table))
        as count_matched
from clients
