-- The rows that the features read, under the names of [source.columns].
select
    client_id,
    nullif(account_id, '') as account_id,
    booked_at as timestamp,  -- noqa: RF04
    * exclude (client_id, account_id, booked_at)  -- noqa: AM04
from transactions
