-- The columns of a stored file's accounts, with the totals of their rows in that file. An account
-- may be listed under more than one number.
select
    null::integer as account_number,
    null::varchar as client_id,
    null::varchar as account_id,
    null::bigint as count_rows,
    null::double as largest_amount,
    null::double as largest_balance,
    null::double as turnover
where false
