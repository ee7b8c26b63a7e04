-- Each row's place in its day under the model in force, and whether that puts it in the queue.
with days as (
    select
        row_key,
        id,
        cast(reported_at as date) as "day",
        score_in_force as score,
        version_in_force as model_version,
        input_digest,
        -- Equal scores are ordered by a hash, so that ids carry no weight.
        row_number() over (
            partition by cast(reported_at as date) order by score_in_force desc, md5(row_key)
        ) as "rank",
        count(*) over (partition by cast(reported_at as date)) as rows_that_day
    from scores
    where score_in_force is not null
),

cuts as (
    select
        *,
        {% if queue.per_day %}
        {{ queue.per_day | literal }} as places_that_day
        {% else %}
        cast(ceil(rows_that_day * cast({{ queue.share | literal }} as decimal(12, 11))) as bigint) as places_that_day
        {% endif %}
    from days
),

daily_ranks as (
    select
        *,
        case
            when "rank" <= places_that_day then 'score'
            when md5_number_lower({{ seed | string | literal }} || ':queue:' || id) / pow(2, 64) < {{ sample_share | literal }}
                then 'random sample'
        end as picked_by
    from cuts
)

select * from daily_ranks
