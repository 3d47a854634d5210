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
        coalesce(try_cast(shape as double), try_cast(from_point(shape, $unit) as double)) as point,
        try_cast(from_comma(shape, $unit) as double) as comma
    from shapes
)

select
    coalesce(sum(count_cells) filter (comma is null and point is not null), 0) as only_point,
    coalesce(sum(count_cells) filter (point is null and comma is not null), 0) as only_comma,
    count(*) filter (point <> comma) as differing,
    count(*) filter (point = comma) as agreeing
from readings
