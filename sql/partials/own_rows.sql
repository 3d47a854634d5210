-- The rows that features.monthly sees, in one order, so that even first() and list() repeat.
select
    movements.client_number,
    $first_day::timestamp + to_microseconds(movements.time_in_month) as timestamp,  -- noqa: RF04
    movements.amount,
    movements.balance,
    types.kind as type,  -- noqa: RF04
    categories.category
from movements
inner join types on movements.type_code = types.type_code
left join categories on movements.category_code = categories.category_code
order by all
