-- How the cell of `column_cells` at a position stands to those above it.
select
    any_value(own.number) is not null as is_number,
    count(above.number) > count(*) filter (not is_missing(above.cell)) / 2 as is_below_numbers,
    bool_or(above.cell = own.cell) as recurs,
    any_value(own.number) not between min(above.number) and max(above.number) as is_outside,
    count(nullif(above.number, 0)) > 1
    and abs(any_value(own.number) - sum(above.number)) <= 0.001 * abs(sum(above.number))
    or count(*) >= 10 and any_value(own.number) = count(*) as adds_up
from column_cells as own
inner join column_cells as above on own.position > above.position
where own.position = $position
