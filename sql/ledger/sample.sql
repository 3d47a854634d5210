-- All the rows of one in every $stride clients, from the view `stored` of one source file.
select
    $source::integer as source_number,
    client_id,
    account_id,
    booked_at,
    amount,
    type,
    balance,
    transaction_id,
    year(booked_at) * 12 + month(booked_at) - 1 as month_index
from stored
where hash(client_id) & ($stride - 1)::ubigint = 0
