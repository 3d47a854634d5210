-- One cell of `written` for each day and way of writing a time, and how many are like it.
with shapes as (
    select
        regexp_replace(
            regexp_replace(cell, '\d?\d:\d\d(:\d\d)?(?:([.,])\d+)?', '11:11\1\2'),
            '(11:11):\d\d|^(\d{8}[T ]?)\d{6}$|^(\d{5}\.)\d+$', '\1\2\3#'
        ) as shape,
        min(cell) as example,
        count(*) as count_cells
    from written
    where cell is not null
    group by shape
    order by count_cells desc, shape asc
    limit $max_shapes
)

select
    trim(without_offset(example)) as cell,
    case when offset_of(example) <> '' then offset_minutes(offset_of(example)) end as minutes,
    count_cells
from shapes
