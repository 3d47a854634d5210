-- The stored rows with their ids.
select
    stored_accounts.client_id,
    stored_accounts.account_id,
    numbered_rows.* exclude (account_number)  -- noqa: AM04
from numbered_rows
inner join stored_accounts using (file_index, account_number)  -- noqa: ST07
