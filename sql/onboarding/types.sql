-- A row for each type among the stored rows.
select
    coalesce(type, 'other') as type_name,
    count(*) as count_rows,
    coalesce(sum(amount) filter (where amount > 0), 0)::double as money_in,
    coalesce(-sum(amount) filter (where amount < 0), 0)::double as money_out
from stored
group by type_name
order by count_rows desc, type_name asc
