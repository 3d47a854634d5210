-- One sample: the clients whose salted hash is lowest, so it barely changes from month to month.
-- MD5, because DuckDB's own hash may change with its version.
select
    client_id,
    file_row
from eligible
order by md5_number($salt || client_id), client_id
limit $size
