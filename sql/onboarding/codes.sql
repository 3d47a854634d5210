-- The commonest codes of the view `code_lists`, which has a list of cells for each row of a file.
with cells_by_column as (
    select
        unnest(range(len(codes))) as column_number,
        unnest(codes) as cell
    from code_lists
)

select
    column_number,
    coalesce(cell, '') as code,  -- noqa: RF04
    count(*) as count_rows
from cells_by_column
group by column_number, cell
qualify row_number() over (partition by column_number order by count_rows desc, cell asc) <= $most
order by count_rows desc, cell asc
