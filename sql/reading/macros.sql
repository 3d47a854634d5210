-- How a cell's text becomes a value. Each macro tries the plain spelling first, because
-- regular expressions cost twenty times as much as a cast.

create or replace temp macro tidy(cell) as
case
    when
        cell < '!' or cell >= '~' or suffix(cell, ' ') or suffix(cell, chr(9))
        or suffix(cell, chr(160))
        then nullif(regexp_replace(cell, '^[\s\p{Z}\x{feff}]+|[\s\p{Z}]+$', '', 'g'), '')
    else cell
end;

create or replace temp macro code(cell) as coalesce(lower(cell), '');

create or replace temp macro is_missing(cell) as
code(cell) in ('', 'null', '\n', 'na', 'n/a', '#n/a', 'nan', 'none', '-', '–', '—', '.', '?');

-- From 2^24 or 2^53 on, a float has lost the end of an id, and is written as a spreadsheet would.
create or replace temp macro number_as_text(cell) as
case
    when not isfinite(cell) then null
    when
        abs(cell) >= case typeof(cell) when 'FLOAT' then 2 ** 24 when 'DOUBLE' then 2 ** 53 end
        then printf('%.5E', cell::double)
    when cell = trunc(cell) then try_cast(cell as hugeint)::varchar
    else cell::varchar
end;

create or replace temp macro digits_as_text(cell) as
case
    when contains(cell, '.') then regexp_replace(cell, '\.0*$', '')
    when cell not in ('', 'NaN', 'Infinity', '-Infinity') then cell
end;

-- An id that some program took for a float. 1.000 is left alone, as it may be a thousand.
create or replace temp macro without_float_format(id) as
case
    when regexp_full_match(id, '-?\d{1,15}[.,](00?|0{4,})') then regexp_extract(id, '-?\d+')
    when
        regexp_full_match(id, '\d{16,}\.0+')
        -- Java and R drop only zeros, as in 1.234567E7 and 1e+05. Spreadsheets round.
        or regexp_full_match(id, '\d\.\d+E\d\d?|\d(\.[1-9])?e\+\d\d')
        or length(regexp_extract(id, '^\d[.,](\d+)[eE]\+\d+$', 1))
        >= try_cast(regexp_extract(id, '\d[.,]\d+[eE]\+(\d+)$', 1) as integer)
        then coalesce(number_as_text(try_cast(replace(id, ',', '.') as double)), id)
    else id
end;

create or replace temp macro id_as_text(cell) as
case
    when contains(cell, '.') or contains(cell, ',') or contains(cell, '+')
        then without_float_format(tidy(cell))
    else tidy(cell)
end;

-- Cr and Dr in their forms, before or after the number. A bare C or D counts only after cents.
create or replace temp macro credit_mark() as
'(?i)^(?:(.*?[^a-z])??\(?(?:cr|crdt?|credit)\.?\)?([^a-z].*)?|(.*[.,]\d\d)[\s\p{Z}]*c\s*)$';

create or replace temp macro debit_mark() as
'(?i)^(?:(.*?[^a-z])??\(?(?:dr|dbt?|de?bit)\.?\)?([^a-z].*)?|(.*[.,]\d\d)[\s\p{Z}]*d\s*)$';

create or replace temp macro marked_side(cell) as
case
    when (contains(cell, 'C') or contains(cell, 'c')) and regexp_matches(cell, credit_mark()) then 1
    when (contains(cell, 'D') or contains(cell, 'd')) and regexp_matches(cell, debit_mark()) then -1
end;

-- A cell with both a sign and a mark gets two signs, and so is no number: it may be a reversal.
create or replace temp macro mark_as_sign(cell) as
case
    when not regexp_matches(cell, '[CDcd]') then cell
    else regexp_replace(regexp_replace(cell, credit_mark(), '+\1\3 \2'), debit_mark(), '-\1\3 \2')
end;

-- The money that a debit moves, given the sign that debits usually have. The other is a reversal.
create or replace temp macro as_debit(size, usual_sign) as
case usual_sign when 'positive' then -size when 'negative' then size else -abs(size) end;

-- `digits` is the pattern of the number itself, and `unit` that of a currency beside it.
create or replace temp macro is_number(cell, digits, unit) as
regexp_full_match(
    regexp_replace(cell, '[\s\p{Z}]+', ' ', 'g'),
    ' ?(' || '[-+−–]? ?(' || unit || ')? ?(' || digits || ') ?(' || unit || ')?'
    || '|(' || unit || ') ?[-+−–] ?(' || digits || ')'
    || '|(' || unit || ')? ?(' || digits || ') ?(' || unit || ')? ?[-+−–]'
    || '( ?(' || unit || '))?'
    || '|(' || unit || ')? ?\( ?(' || unit || ')? ?(' || digits || ') ?(' || unit || ')? ?\)'
    || '( ?(' || unit || '))?'
    || ') ?'
);

create or replace temp macro sign_of(cell) as
case when regexp_matches(cell, '[-−–(]') then '-' else '' end;

-- These three give text that casts to a number, or NULL. The list works the cell out only once.
create or replace temp macro plain_number(cell, digits, unit, not_kept) as
list_transform(
    [regexp_replace(mark_as_sign(cell), '(\d[.,])[-–]{1,2}', '\100')],  -- 12,- has no cents
    lambda signed: case
        when is_number(signed, digits, unit)
            then sign_of(signed) || regexp_replace(signed, not_kept, '', 'g')
    end
)[1];

create or replace temp macro from_point(cell, unit) as
plain_number(
    cell,
    '([1-9]\d{0,2}([, ''’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3}|\d+)(\.\d*)?|\.\d+',
    unit,
    '\pL\.|[^\d.]'
);

create or replace temp macro from_comma(cell, unit) as
case
    when not contains(cell, '.') and try_cast(replace(cell, ',', '.') as double) is not null
        then replace(cell, ',', '.')
    else coalesce(
        replace(
            plain_number(cell, '([1-9]\d{0,2}([. ''’]\d{3})+|\d+)(,\d*)?|,\d+', unit, '[^\d,]'),
            ',',
            '.'
        ),
        case when regexp_full_match(cell, '-?\d+\.\d+[eE][-+]?\d+') then cell end
    )
end;

create or replace temp macro offset_of(cell) as
regexp_extract(cell, '\d:\d\d(?:[:.,]\d+)*(?i: ?[ap]m)? ?((?:Z|UTC|GMT)?(?:[-+][\d:]+)?)$', 1);

create or replace temp macro without_offset(cell) as
left(cell, length(cell) - length(offset_of(cell)));

create or replace temp macro offset_minutes(suffix) as
case when contains(suffix, '-') then -1 else 1 end * (
    coalesce(try_cast(nullif(regexp_extract(suffix, '[-+](\d\d?)', 1), '') as integer), 0) * 60
    + coalesce(try_cast(nullif(regexp_extract(suffix, '\d:?(\d\d)$', 1), '') as integer), 0)
);

create or replace temp macro local_time(universal, zone) as
timezone(zone, timezone('UTC', universal));

create or replace temp macro at_time(moment, clock) as
case
    when clock is null then moment
    when contains(clock, ':')
        then
            moment::date + coalesce(
                try_strptime(clock, ['%I:%M:%S %p', '%I:%M %p'])::time, try_cast(clock as time)
            )
    else moment::date + try_strptime(
        case when length(clock) <= 6 then lpad(clock, 6, '0') end, '%H%M%S'
    )::time
end;

create or replace temp macro has_words(cell, words) as
regexp_matches(coalesce(cell, ''), '(?i)(?:^|[^\pL\pN])(?:' || words || ')(?:$|[^\pL\pN])');

-- A spreadsheet's #REF!, #N/A or #NAME?, also as #BEZUG! or #NV, and the #### of a narrow column.
create or replace temp macro is_error_value(cell) as
case
    when prefix(cell, '#')
        then regexp_full_match(cell, '#[¡¿]?\pL[\pL/_0]+[!?]|#(N/?[ADV]|GETTING_DATA)|#{3,}')
    else false
end;

-- Such a cell in a debit or credit column counts as 0. A failed lookup does not.
create or replace temp macro is_blank_amount(cell) as is_missing(cell) and not is_error_value(cell);

create or replace temp macro is_spoiled_id(id) as
case
    when contains(id, '+') then regexp_full_match(id, '\d([.,]\d+)?[eE]\+\d+')
    else is_error_value(id)
end;

create or replace temp macro is_no_id(id) as
id is null or id in ('NULL', '\N', 'NaN', 'nan', '#N/A');

-- The parts of a sum, numbered from 0, differ by at most 0.0001 and add up to it exactly.
create or replace temp macro part_of(money, part, parts) as
(sign(money) * (((abs(money) * 10000)::bigint + part) // parts))::decimal(18, 0) * 0.0001;
