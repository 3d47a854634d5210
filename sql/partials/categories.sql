-- One row for each client and category that it spent on in the month.
with totals as (
    select
        client_number,
        category_code,
        (sum(-amount) * 10000)::bigint as spent_digits,  -- exact, so that any order adds up alike
        count(*)::integer as payments
    from movements
    where direction < 0 and category_code is not null
    group by client_number, category_code
)

select
    totals.client_number,
    categories.category,
    totals.spent_digits,
    totals.payments
from totals
inner join categories on totals.category_code = categories.category_code
