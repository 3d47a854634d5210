-- Leaves one row of each id in each month of the sample.
delete from sampled
where rowid in (
    select later.rowid
    from sampled as later
    where later.transaction_id is not null
    qualify
        row_number() over (
            partition by later.month_index, later.transaction_id order by later.source_number
        ) > 1
)
