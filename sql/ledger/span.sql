-- An early and a late moment of the sample, without the most extreme.
select unnest(quantile_disc(moment, [0.01, 0.99])) as moment
from sampled_moments
where year(moment) between $first_year and $last_year
