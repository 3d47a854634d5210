-- What features.sql takes from a column of the partials. window_totals.py says which have what.
create or replace macro total(figure) as figure['total']::double;

-- The number of months in which it is above 0, and the index of the latest of them, or else 0.
create or replace macro months_with(figure) as figure['months'];
create or replace macro latest_with(figure) as figure['latest'];

-- Its value in the window's first month, and in the as-of month.
create or replace macro at_start(figure) as figure['at_start'];
create or replace macro at_end(figure) as figure['at_end'];

-- Its values, from the as-of month back. They are null before the client was first seen.
create or replace macro by_month(figure) as figure['by_month'];

-- 0 of 0 is 0. An if() would be slower, since DuckDB shares no work between its branches.
create or replace macro ratio(part, whole) as part::double / (whole::double + (whole = 0)::double);

-- A month's row closes the spell of the month before, so that of the window's first does not count.
-- The as-of month's own spell counts if it has ended.
create or replace macro mean_days(closed_days, open_days) as coalesce(
    (total(closed_days) - coalesce(at_start(closed_days), 0) + coalesce(at_end(open_days), 0))
    / nullif(
        months_with(closed_days)
        - (at_start(closed_days) is not null)::integer
        + (at_end(open_days) is not null)::integer,
        0
    ),
    30
);

-- One less the coefficient of variation, and at least 0. Sums are exact decimals until the root.
-- least() passes over a null, so no amounts give 0.
create or replace macro regularity(amounts) as 1 - least(
    sqrt((
        list_count(amounts) * list_sum([a::decimal(38, 4) * a for a in amounts])
        - list_sum(amounts) * list_sum(amounts)
    )::double) / nullif(list_sum(amounts)::double, 0),
    1
);
