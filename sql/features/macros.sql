-- The two formulas that features.sql repeats.
create or replace macro ratio(part, whole) as coalesce(part / nullif(whole, 0), 0);

create or replace macro mean_days(settled_days, settled_months, open_days) as coalesce(
    (coalesce(settled_days, 0) + coalesce(open_days, 0))
    / nullif(settled_months + (open_days is not null)::integer, 0),
    30
);
