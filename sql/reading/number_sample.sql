-- The share of numbers among the first values of `column_cells`, and 0 if they are codes.
with first_cells as (
    select position
    from column_cells
    where not is_missing(cell) and not regexp_full_match(cell, $dash)
    order by position
    limit 1000
),

-- Apart from the search, so that only these cells are read as numbers.
sample as (
    select
        cell,
        position,
        number is not null as is_number
    from column_cells
    where
        position <= (select max(first_cells.position) from first_cells)
        and position in (select first_cells.position from first_cells)
)

select
    case
        when bool_or(regexp_full_match(cell, '0\d+|\d+(_\d+)+')) then 0
        -- R1, R2 and 3M, 6M are categories, and R1001, R1002 are ids. R80, R1250 are rands.
        when
            avg(regexp_full_match(cell, '\pL+-?\d+|\d+\pL+')::integer) > 0.5
            and (
                count(distinct cell) <= 20
                or bool_and(regexp_matches(cell, '^\pL')) and min(length(cell)) = max(length(cell))
            )
            then 0
        else coalesce(avg(is_number::integer), 0)
    end as share_numbers,
    min(position) filter (not is_number) as first_stray
from sample
