-- A sample of a month's client ids, drawn so that all the spellings of an id are in it or none is.
select
    $month::integer as month_index,
    hash(client_id) as client,
    plain_id(client_id) as plain_client_id,
    hash(id_stem(client_id)) as stem
from client_totals
where hash(id_stem(client_id)) & ($stride - 1)::ubigint = 0
