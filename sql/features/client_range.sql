-- The partials of the clients from one id to another.
select *  -- noqa: AM04
from stored_partials
where client_id between $min::varchar and $max::varchar
