-- The two formulas that features.sql repeats.
create or replace macro ratio(part, whole) as coalesce(part / nullif(whole, 0), 0);

create or replace macro mean_days(closed_days, closed_months, open_days) as coalesce(
    (coalesce(closed_days, 0) + coalesce(open_days, 0))
    / nullif(closed_months + (open_days is not null)::integer, 0),
    30
);
