-- A row for each file of a batch, month and outcome.
select
    file_number,
    month_index,
    outcome,
    count(*) as count_rows
from batch
group by file_number, month_index, outcome
