-- The position of the first row that gives a client other values than an earlier one.
select max(position) as later_position
from latest_clients
group by v0
having count(*) > 1
order by later_position
limit 1
