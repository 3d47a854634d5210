-- What features.sql takes from a column of the partials. window_totals.py says which have what.
create or replace macro total(figure) as figure['total'];

-- The number of months in which it is above 0, and the index of the latest of them, or else 0.
create or replace macro months_with(figure) as figure['months'];
create or replace macro latest_with(figure) as figure['latest'];

-- Its values, from the as-of month back. They are null before the client was first seen.
create or replace macro by_month(figure) as figure['by_month'];

create or replace macro ratio(part, whole) as coalesce(part::double / nullif(whole::double, 0), 0);

-- A month's row closes the spell of the month before, so that of the window's first does not count.
-- The as-of month's own spell counts if it has ended.
create or replace macro mean_days(closed_days, open_days) as coalesce(
    list_avg(list_append(array_pop_back(by_month(closed_days)), by_month(open_days)[1])), 30
);

-- One less the coefficient of variation, and at least 0. Sums are exact decimals until the root.
create or replace macro regularity(amounts) as case
    when list_sum(amounts) = 0 then 0
    else 1 - least(
        sqrt((
            list_count(amounts) * list_sum([a::decimal(38, 4) * a for a in amounts])
            - list_sum(amounts) * list_sum(amounts)
        )::double) / list_sum(amounts)::double,
        1
    )
end;
