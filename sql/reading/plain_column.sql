-- Whether `column_cells` has only gaps and bare numbers, with one decimal mark.
select
    bool_and(regexp_full_match(cell, '-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?'))
    or bool_and(regexp_full_match(cell, '-?(0|[1-9]\d*)(,\d+)?')) as is_plain
from column_cells
where not is_missing(cell) or cell in ('-', '–', '—')
