-- Those of the suspect hashes whose rows really have the same id.
select hash(transaction_id) as id
from stored
where hash(transaction_id) in (select unnest($suspects::ubigint[]))
group by transaction_id
having count(*) > 1
order by id
