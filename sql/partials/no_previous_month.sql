-- What the first month starts from: the columns that a month takes from the one before, no rows.
create table previous_accounts (client_id varchar, account_id varchar, balance decimal(18, 4));

create table previous_partials (
    client_id varchar,
    first_month integer,
    peak_balance decimal(18, 4),
    days_after_peak integer,
    days_to_spend_90 integer,
    days_to_spend_75 integer,
    days_to_spend_50 integer,
    days_to_spend_25 integer
);
