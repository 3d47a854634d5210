-- What `column_cells` (position, written, cell, number) says of a column that is mostly numbers.
with classified as (
    select
        *,
        regexp_full_match(cell, $dash) as is_dash,
        regexp_extract(cell, $currency) as currency,
        -- Among cells such as 12%, 0.3 is either 30% or 0.3%.
        not contains(cell, '%') and abs(number) <= 1 and number <> 0 as may_be_fraction
    from column_cells
)

select
    min(position) filter (number is null and not is_dash and not is_missing(cell)) as first_stray,
    min(position) filter (is_dash) as first_dash,
    count(distinct currency) filter (number is not null and currency <> '') > 1
    or bool_or(contains(cell, '%')) and bool_or(may_be_fraction) as mixes_units,
    case
        -- The accounting format pads its dash, or puts a currency before it.
        when bool_or(is_dash and (currency <> '' or regexp_matches(written, '[\s\p{Z}]$')))
            then 'zero'
        when bool_or(number = 0) then 'missing'
        when bool_or(number is not null and try_cast(replace(cell, $mark, '.') as double) is null)
            then 'zero'
    end as dash
from classified
