-- One row: the clients of a month and bucket.
select count(distinct client_id) as count_clients
from transactions
