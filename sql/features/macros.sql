-- The longer formulas of features.sql. Sums stay exact decimals until the division.
create or replace macro ratio(part, whole) as coalesce(part::double / nullif(whole::double, 0), 0);

-- The spells that count in a month's row: last month's unless it is the window's first, and its own
-- if it is the last.
create or replace macro mean_days(closed_days, open_days, is_first, is_last) as coalesce(
    sum(if(is_first, 0, coalesce(closed_days, 0)) + if(is_last, coalesce(open_days, 0), 0))
    / nullif(
        sum(
            (not is_first and closed_days is not null)::integer
            + (is_last and open_days is not null)::integer
        ),
        0
    ),
    30
);

-- One less the coefficient of variation, and at least 0.
create or replace macro regularity(amount) as case
    when sum(amount) = 0 then 0
    else 1 - least(
        sqrt(
            (count(*) * sum(amount * amount) - sum(amount) * sum(amount))::double
        ) / sum(amount)::double,
        1
    )
end;
