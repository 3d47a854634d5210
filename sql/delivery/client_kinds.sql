-- The rows of one kind, for the clients who are in all the months' samples.
select
    month_index,
    client,
    count_rows,
    largest,
    smallness
from kinds
where kind = $kind and client & ($stride - 1)::ubigint = 0
