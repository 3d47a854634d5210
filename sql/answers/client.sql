-- One client's row of a result file.
-- noqa: disable=ambiguous.column_count
select *
from result
where client_id = $client_id
