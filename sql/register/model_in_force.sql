-- The month's promotion decision.
select
    {{ month | literal }} as "month",
    cast({{ version | literal }} as integer) as model_version,
    cast({{ challenger | literal }} as integer) as challenger,
    cast({{ incumbent | literal }} as integer) as incumbent,
    {{ decision | literal }} as decision,
    {{ comparison | literal }} as comparison
