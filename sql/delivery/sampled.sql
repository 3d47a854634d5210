-- All the rows of one in every $stride clients, from the view `stored`.
-- $months and $sources have the month and the number of the source file of each stored file.
select
    list_extract($months::integer[], file_index::integer + 1) as month_index,
    list_extract($sources::integer[], file_index::integer + 1) as source_number,
    hash(client_id) as client,
    coalesce(account_id, '') as account_id,
    booked_at,
    amount,
    coalesce(type, 'other') as type_name,
    balance,
    transaction_id,
    type_name in ('insuf_funds', 'do_insuf_funds', 'do_dispute') as is_event,
    not is_event and type_name not in ('fee', 'interest', 'own_transfer') as is_flow,
    type_name in ('pos', 'cnp', 'cw', 'elec', 'air') and amount <> 0 as is_spending,
    hash(client_id, account_id, booked_at, amount, type, balance) as content_hash
from stored
where hash(client_id) & ($stride - 1)::ubigint = 0
