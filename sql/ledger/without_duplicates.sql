-- A row that has an id counts once. Rows without one are all kept, however alike.
select distinct *  -- noqa: AM04
from stored
where transaction_id is not null
union all
select *
from stored
where transaction_id is null
