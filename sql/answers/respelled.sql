-- The ids that differ from one only as a spreadsheet or a typist would change it.
select client_id
from result
where upper(ltrim(client_id, '0')) = upper(ltrim(trim($client_id), '''0'))
order by client_id
limit 3
