-- How the cells of `written` read with a decimal point and with a decimal comma.
-- Only the shape of a number matters, and a column has few shapes.
with shapes as (
    select
        regexp_replace(cell, '[1-9]', '1', 'g') as shape,
        count(*) as count_cells
    from written
    where contains(cell, '.') or contains(cell, ',')
    group by shape
),

readings as (
    select
        count_cells,
        try_cast(coalesce(from_point(shape, $unit), shape) as double) as by_point,
        try_cast(from_comma(shape, $unit) as double) as by_comma
    from shapes
)

select
    coalesce(sum(count_cells) filter (by_comma is null and by_point is not null), 0) as only_point,
    coalesce(sum(count_cells) filter (by_point is null and by_comma is not null), 0) as only_comma,
    count(*) filter (by_point <> by_comma) as differing,
    count(*) filter (by_point = by_comma) as agreeing
from readings
