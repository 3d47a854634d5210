-- One row for each eligible client, with its flag from the optional client table, if it has one.
select
    eligible.client_id,
    client_table.quality_banking
from eligible
left join client_table on eligible.client_id = client_table.client_id
