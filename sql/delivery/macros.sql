-- An id without what exports change: case, punctuation, leading zeros and a float's ".0".
create or replace temp macro plain_id(id) as
regexp_replace(
    regexp_replace(lower(id), '\.0+$|[^\pL\pN]', '', 'g'), '(^|\pL)0+(\d)', '\1\2', 'g'
);

-- The same without the letters before its first digit. The usual id takes a shorter way there.
create or replace temp macro id_stem(id) as
case
    when regexp_full_match(id, '[A-Za-z]*0*[1-9]\d*') then regexp_replace(id, '^[A-Za-z]*0*', '')
    else regexp_replace(plain_id(id), '^\pL+(\d)', '\1')
end;

create or replace temp macro differ_by_prefix(one, other) as
ends_with(one, other) or ends_with(other, one);
