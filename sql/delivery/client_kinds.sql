-- The rows of each kind, for the clients who are in all the months' samples.
select
    kind,
    month_index,
    client,
    count_rows,
    largest,
    smallness
from kinds
where client & ($stride - 1)::ubigint = 0
