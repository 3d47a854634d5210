-- A row for each row of a file, with the reason why it cannot be used, if there is one.
with signed as (
    select
        * exclude (account_id, transaction_id),
        nullif(nullif(account_id, 'NULL'), '\N') as account_id,
        case
            when transaction_id not in ('NULL', 'null', '\N', 'NA', 'N/A', 'NaN', 'nan', '-')
                then transaction_id
        end as transaction_id,
        case
            when sign = 1 or size = 0 then size
            when sign = -1 then -size
            -- An event moves no money, so it may lack an amount and a direction.
            when type in ('insuf_funds', 'do_insuf_funds', 'do_dispute') then size
        end as signed_amount
    from parsed
),

completed as (
    select
        *,
        coalesce(
            signed_amount,
            case
                when
                    type in ('insuf_funds', 'do_insuf_funds', 'do_dispute')
                    and is_missing(tidy(amount_cell::varchar))
                    then 0::decimal(18, 4)
            end
        ) as amount
    from signed
)

select
    *,  -- noqa: AM04
    case
        when booked_at is null
            then
                case
                    when client_id = getvariable('client_header') then 'repeated header'
                    when
                        coalesce(
                            client_id,
                            tidy(timestamp_cell::varchar),
                            tidy(amount_cell::varchar),
                            tidy(balance_cell::varchar)
                        ) is null
                        then 'blank'
                    else 'timestamp'
                end
        when booked_at < timestamp '1950-01-01' or booked_at >= timestamp '2100-01-01'
            then 'timestamp'
        when client_id is null or client_id in ('NULL', '\N', 'NaN', 'nan', '#N/A')
            then 'client_id'
        when is_spoiled_id(client_id) then 'client_id'
        when is_spoiled_id(account_id) then 'account_id'
        when is_spoiled_id(transaction_id) then 'transaction_id'
        when amount is null then if(size is null, 'amount', 'direction')
        when amount >= 1000000000000.0000 or amount <= -1000000000000.0000 then 'amount'
        when balance >= 1000000000000.0000 or balance <= -1000000000000.0000 then 'balance'
        when
            case
                when balance is null and balance_cell is not null
                    then not is_missing(tidy(balance_cell::varchar))
            end
            then 'balance'
        when client_id in ('Total', 'TOTAL') then 'total'
        when upper(currency) <> getvariable('wanted_currency') then 'other currency'
    end as problem
from completed
