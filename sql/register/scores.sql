-- Each row's score by its month's own model, and by the model in force.
with scores as (
    select
        transactions.id,
        {{ month | literal }} as "month",
        own_scores.score,
        {% for member in members %}
        own_scores.{{ ("score_" ~ member) | ident }},
        {% endfor %}
        {{ version | literal }} as model_version,
        {{ scored_by | literal }} as scored_by,
        {% if version_in_force %}
        in_force_scores.score as score_in_force,
        {% else %}
        cast(null as double) as score_in_force,
        {% endif %}
        cast({{ version_in_force | literal }} as integer) as version_in_force,
        transactions.row_key,
        transactions.reported_at,
        own_scores.input_digest
    from transactions
    inner join own_scores on transactions.row_key = own_scores.row_key
    {% if version_in_force %}
    inner join in_force_scores on transactions.row_key = in_force_scores.row_key
    {% endif %}
)

select * from scores
order by reported_at, row_key
