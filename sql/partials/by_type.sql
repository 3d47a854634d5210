-- One row for each client, type and direction, with what the type means.
select
    totals.*,  -- noqa: AM04
    types.kind,
    totals.direction > 0 as is_credit,
    totals.direction < 0 as is_debit
from totals
inner join types on totals.type_code = types.type_code
