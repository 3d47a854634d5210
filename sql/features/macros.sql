-- The longer formulas of features.sql. Sums stay exact decimals until the division.
create or replace macro ratio(part, whole) as coalesce(part::double / nullif(whole::double, 0), 0);

create or replace macro mean_days(closed_days, open_days, is_first, is_last) as coalesce(
    (
        coalesce(sum(closed_days) filter (not is_first), 0)
        + coalesce(sum(open_days) filter (is_last), 0)
    )
    / nullif(count(closed_days) filter (not is_first) + count(open_days) filter (is_last), 0),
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
