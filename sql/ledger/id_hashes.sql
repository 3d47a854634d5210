-- One slice of the hashes of the transaction ids.
with hashed as (
    select hash(transaction_id) as id
    from stored
    where transaction_id is not null
)

select id
from hashed
where id % $slices::ubigint = $slice::ubigint
