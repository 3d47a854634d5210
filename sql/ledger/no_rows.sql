-- The columns of the stored rows. A file leaves out those that its source lacks.
select
    null::integer as account_number,
    null::timestamp as booked_at,
    null::decimal(18, 4) as amount,
    null::varchar as type,  -- noqa: RF04
    null::varchar as category,
    null::decimal(18, 4) as balance,
    null::varchar as transaction_id,
    null::varchar as currency
where false
