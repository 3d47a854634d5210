-- The rows that features.monthly sees, in one order, so that even first() and list() repeat.
select
    movements.client_number::integer as client_number,
    $first_day::timestamp + to_microseconds(movements.time_in_month) as timestamp,  -- noqa: RF04
    movements.amount,
    movements.balance,
    types.kind as type,  -- noqa: RF04
    movements.category
from movements
inner join types on movements.type_code = types.type_code
order by all
