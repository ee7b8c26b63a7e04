-- One register file in the contract's columns, with the file and line of each row.
{% set texts = ['sender', 'recipient', 'sender_bank', 'recipient_bank', 'sender_country', 'recipient_country', 'reporter_type'] %}
{% set inputs = columns.categorical_inputs + columns.numeric_inputs %}
{% set clock = 'reported_at' if columns.reported_at else 'occurred_at' %}
with mapped as (
    select
        line,
        {{ 'id' if columns.id else 'cast(null as varchar)' }} as id,
        typed.{{ clock }} as reported_at,
        coalesce(typed.occurred_at, typed.{{ clock }}) as occurred_at,
        typed.occurred_at is null as occurred_at_missing,
        amount,
{% for role in texts %}
    {% if columns.parties_per_bank and role in ('sender', 'recipient') and columns.maps(role, role ~ '_bank') %}
        coalesce(typed.{{ role }}_bank || '/', '') || typed.{{ role }} as {{ role }},
    {% else %}
        {{ role if columns.maps(role) else 'cast(null as varchar)' }} as {{ role }},
    {% endif %}
{% endfor %}
{% for name in inputs %}
        {{ name | ident }},
{% endfor %}
        {{ 'label' if columns.label else 'cast(null as boolean)' }} as label
    from {{ typed | ident }} as typed
),

digested as (
    select
        *,
        left(md5(concat(
            epoch_us(reported_at), chr(31), epoch_us(occurred_at), chr(31), occurred_at_missing, chr(31), amount
{% for name in texts + inputs | list %}
            , chr(31), {{ name | ident }}
{% endfor %}
        )), 20) as content_digest
    from mapped
),

identified as (
{% if columns.id %}
    select
        *,
        id || '#' || row_number() over (partition by id order by reported_at, content_digest, label) as row_key
    from digested
{% else %}
    select *, id || '#1' as row_key
    from (
        -- The repeat number keeps two identical payments two.
        select * replace (
            content_digest || '-' || row_number() over (partition by content_digest order by label) as id
        )
        from digested
    )
{% endif %}
)

select
    row_key,
    id,
    reported_at,
    occurred_at,
    occurred_at_missing,
    amount,
{% for role in texts %}
    {{ role }},
{% endfor %}
    label,
    [struct_pack(label := label, changed_at := cast(null as timestamp))] as label_history,
    content_digest,
{% for name in inputs %}
    {{ name | ident }},
{% endfor %}
    {{ file | literal }} as file,
    line
from identified
