-- The outcomes decided in one month.
select id, label, decided_at
from decisions
where is_in_force and decided_at >= {{ span.start | literal }} and decided_at < {{ span.end | literal }}
order by decided_at, id
