-- A row for each row of a file, with the reason why it cannot be used, if there is one.
-- `size` is the amount as written, or the debit beside `credit_size`. `side` is -1 for a debit and
-- 1 for a credit, by the row's code or column. A Cr or Dr in the cell itself outranks everything.
with signed as (
    select
        * exclude (account_id, transaction_id),
        coalesce(type in ('insuf_funds', 'do_insuf_funds', 'do_dispute'), false) as is_event,
        case
            when getvariable('has_plain_ids') or account_id not in ('NULL', '\N') then account_id
        end as account_id,
        case
            when getvariable('has_plain_ids') then transaction_id
            when transaction_id not in ('NULL', 'null', '\N', 'NA', 'N/A', 'NaN', 'nan', '-')
                then transaction_id
        end as transaction_id,
        case
            when not getvariable('has_sides') and not getvariable('is_outflow') then size
            when marked_side is not null or size = 0 then size
            when not getvariable('has_sides') then -size
            when side = -1 then as_debit(size, getvariable('debit_sign'))
            when side = 1 then -as_debit(size, getvariable('credit_sign'))
            -- An event moves no money, so it may lack an amount and a direction.
            when is_event then size
        end as signed_amount,
        case
            when credit_marked_side is not null then credit_size
            else -as_debit(credit_size, getvariable('credit_sign'))
        end as signed_credit
    from parsed
),

completed as (
    select
        *,
        coalesce(
            case
                when not getvariable('has_credit_column') then signed_amount
                else try((signed_amount + signed_credit)::decimal(18, 4))
            end,
            case
                when is_event and is_missing(tidy(amount_cell::varchar)) then 0::decimal(18, 4)
            end
        ) as amount
    from signed
)

select
    *,  -- noqa: AM04
    -- One branch without its cast would make text of them all, which is several times slower.
    case
        when coalesce(marked_side, credit_marked_side) = 1 then 'Cr'::outcome
        when coalesce(marked_side, credit_marked_side) = -1 then 'Dr'::outcome
        when side = -1 and size <> 0
            then if(size > 0, 'debit positive'::outcome, 'debit negative'::outcome)
        when side = 1 and size <> 0
            then if(size > 0, 'credit positive'::outcome, 'credit negative'::outcome)
        when size < 0 then 'negative'::outcome
        when size > 0 then 'positive'::outcome
        when credit_size < 0 then 'credit negative'::outcome
        when credit_size > 0 then 'credit positive'::outcome
        else 'zero'::outcome
    end as notation,
    case
        when is_ignored then 'ignored'
        when is_unbooked and not is_event then 'status'
        when booked_at is null
            then
                case
                    when is_header then 'repeated header'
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
        when client_id is null then 'client_id'
        when not getvariable('has_plain_ids') and is_no_id(client_id) then 'client_id'
        when not getvariable('has_plain_ids') and is_spoiled_id(client_id) then 'client_id'
        when not getvariable('has_plain_ids') and is_spoiled_id(account_id) then 'account_id'
        when not getvariable('has_plain_ids') and is_spoiled_id(transaction_id)
            then 'transaction_id'
        when amount is null then if(size is not null and side is null, 'direction', 'amount')
        when amount >= 1000000000000.0000 or amount <= -1000000000000.0000 then 'amount'
        when balance >= 1000000000000.0000 or balance <= -1000000000000.0000 then 'balance'
        when
            case
                when balance is null and balance_cell is not null
                    then not is_missing(tidy(balance_cell::varchar))
            end
            then 'balance'
        when not getvariable('has_plain_ids') and client_id in ('Total', 'TOTAL') then 'total'
        when upper(currency) <> upper(getvariable('wanted_currency')::varchar) then 'other currency'
    end as problem
from completed
