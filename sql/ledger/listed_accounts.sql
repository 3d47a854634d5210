-- One row: how many of the client table's ids are account ids of the stored rows.
select count(*) as count_listed
from client_table
where client_id in (select stored.account_id from stored)
