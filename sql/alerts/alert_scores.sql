-- The unlabelled alerts, likeliest first.
select
    alert_features.id,
    scored.score,
    row_number() over (order by scored.score desc, alert_features.number) as rank,
    cast(scored.reasons as varchar) as reasons,
    alert_features.date,
    alert_features.customer,
    alert_features.file,
    alert_features.line,
    {{ version | literal }} as model_version
from alert_features
inner join scored on alert_features.number = scored.number
order by rank
