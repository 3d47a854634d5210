-- One row for each category of the window, those in most clients' months first.
select
    category,
    count(*) as count_client_months
from spending
group by category
order by count_client_months desc, category asc
