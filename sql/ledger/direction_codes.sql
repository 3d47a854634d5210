-- A row for each column of the sample whose codes are nearly all among $known, with those codes.
with cells_by_column as (
    select
        unnest(range(len(codes))) as column_number,
        unnest(codes) as cell
    from sampled_codes
)

select
    column_number,
    list(distinct cell) filter (where list_contains($known, cell)) as known_codes
from cells_by_column
where cell <> ''
group by column_number
having avg(list_contains($known, cell)::integer) > 0.8
