-- One row that sums up the client table, whatever the order of its rows.
select
    count(*) as count_clients,
    sum(md5_number_lower(to_json(client_table))) as content_sum
from client_table
