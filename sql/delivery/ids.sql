-- A sample of each month's client ids, which has all the spellings of an id or none.
select
    month_index,
    hash(client_id) as client,
    plain_id(client_id) as plain_client_id,
    hash(id_stem(client_id)) as stem
from client_totals
where
    list_contains($months::integer[], month_index)
    and hash(id_stem(client_id)) & ($stride - 1)::ubigint = 0
