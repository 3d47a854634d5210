-- One row: how many of the client table's ids are those of stored accounts.
select count(*) as count_listed
from client_table
where client_id in (select stored.account_id from stored)
