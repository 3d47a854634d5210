-- One row: the days between the sample's early and late moments, without the most extreme.
select datediff('day', quantile_disc(moment, 0.01), quantile_disc(moment, 0.99)) as count_days
from sampled_moments
where year(moment) between $first_year and $last_year
