-- Every row of a file with its typed values or, where it cannot be read, its first fault and its cells.
{% import "extracts/_cells.sql" as cell %}
{% set rate = columns | selectattr('field.kind', 'eq', 'currency') | first %}
{% set rounded = "'[0-9]([.,][0-9]+)?[eE]\\+[0-9]+|[0-9][.,][0-9]+[eE][0-9]+'" %}
{% set formula_errors = ['#n/a', '#ref!', '#value!', '#name?', '#null!', '#num!', '#div/0!', '#н/д', '#знач!', '#ссылка!', '#имя?'] %}
{% macro fault(column, cause, is_ambiguous=false) %}
struct_pack(
    reason := {{ ("column '" ~ column.title ~ "' " ~ cause) | literal }},
    column_key := {{ column.key | literal }},
    cell := {{ column.key }},
    is_ambiguous := {{ is_ambiguous | literal }}
)
{%- endmacro %}
{% macro padded(code, digits) %}lpad({{ code }}, cast(greatest(length({{ code }}), {{ digits | literal }}) as integer), '0'){% endmacro %}
with
{% for column in columns if column.field.kind == 'bank' %}
    {% set field, code = column.field, cell.whole(cell.unwrapped('spelling')) %}
    {% set name %}trim(regexp_replace(regexp_replace(lower(nfc_normalize(spelling)), '[''‘’‚`´]', '', 'g'), '[\s\pZ"«»“”„‟‹›]+', ' ', 'g')){% endset %}
-- A bank's name is slow to clean, and a file has few spellings.
{{ column.key }}_meanings as (
    select
        spelling,
        case
            when list_contains({{ (field.placeholders | map('lower') | list + [''] + formula_errors) | literal }}, lower(spelling)) then null
    {% if field.digits %}
            when regexp_full_match({{ code }}, '[0-9]+') then {{ padded(code, field.digits) }}
    {% endif %}
            else nullif({{ name }}, '')
        end as meaning
    from (select distinct {{ column.key }} as spelling from cells) as spellings
),

{% endfor %}
prepared as (
    select
        cells.*
{% for column in columns %}
    {% set key, kind = column.key, column.field.kind %}
    {% if kind in ('label', 'currency', 'bank') %}
        , {{ key }}_meanings.meaning as {{ key }}_meaning
        , {{ key }}_meanings.spelling is not null as {{ key }}_is_known
    {% elif kind == 'time' and not column.typed %}
        , {{ key }}_meanings.meaning as {{ key }}_day
        , lower({{ cell.clock(key) }}) as {{ key }}_clock
    {% elif kind in ('amount', 'number') %}
        , {{ key if column.typed else cell.bare_number(key) }} as {{ key }}_bare
    {% elif kind in ('identifier', 'party') or column.field.digits %}
        , {{ cell.whole(cell.unwrapped(key)) }} as {{ key }}_code
    {% endif %}
{% endfor %}
    from cells
{% for column in columns %}
    {% if column.field.kind in ('label', 'currency', 'bank') %}
    left join {{ column.key }}_meanings on {{ column.key }}_meanings.spelling = cells.{{ column.key }}
    {% elif column.field.kind == 'time' and not column.typed %}
    left join {{ column.key }}_meanings on {{ column.key }}_meanings.spelling = {{ cell.day('cells.' ~ column.key) }}
    {% endif %}
{% endfor %}
),

typed as (
    select
        *
{% for column in columns %}
    {% set key, field = column.key, column.field %}
    {% set placeholders = field.placeholders | map('lower') | list + [''] + formula_errors %}
    {% if field.kind in ('label', 'currency', 'bank') %}
        , {{ key }}_meaning
    {% elif field.kind == 'time' and column.typed %}
        , try_cast({{ key }} as timestamp)
    {% elif field.kind == 'time' %}
        {% set clock = key ~ '_clock' %}
        {% set time %}try_cast(replace(regexp_extract({{ clock }}, '^[0-9:.,]*[0-9]'), ',', '.') as time){% endset %}
        , case
            when {{ clock }} = '' then cast({{ key }}_day as timestamp)
            when regexp_full_match({{ clock }}, '[0-9]+:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?')
                then {{ key }}_day + try_cast({{ clock }} as time)
            when regexp_full_match({{ clock }}, '(0?[1-9]|1[0-2]):[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?\pZ?[ap]\.?m\.?')
                then {{ key }}_day + {{ time }} + to_hours(
                    case when contains({{ clock }}, 'p') then 12 else 0 end
                    - case when {{ clock }} like '12:%' then 12 else 0 end
                )
            when regexp_full_match(
                {{ clock }},
                '[0-9]+:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)? ?(z|utc|gmt|(utc|gmt)?[+-](0?[0-9]|1[0-4])(:?[0-5][0-9])?)'
            )
                then timezone({{ zone | literal }}, timezone(
                    'UTC',
                    {{ key }}_day + {{ time }} - to_minutes(
                        case when contains({{ clock }}, '-') then -1 else 1 end * (
                            60 * coalesce(try_cast(regexp_extract({{ clock }}, '[+-]([0-9]+?)(:?[0-9]{2})?$', 1) as integer), 0)
                            + coalesce(try_cast(regexp_extract({{ clock }}, '[+-][0-9]+?:?([0-9]{2})$', 1) as integer), 0)
                        )
                    )
                ))
        end
    {% elif field.kind in ('amount', 'number') %}
        {% set bare, mark = key ~ '_bare', column.decimal_mark %}
        {% set digits %}
            {% if column.typed %}
            case when isfinite(try_cast({{ bare }} as double)) then {{ bare }} end
            {% else %}
            case
                when regexp_full_match({{ bare }}, {{ cell.with_mark[mark] | literal }})
                    then replace(replace(replace({{ bare }}, ' ', ''), {{ (',' if mark == '.' else '.') | literal }}, ''), ',', '.')
                when regexp_full_match({{ bare }}, {{ cell.with_exponent | literal }})
                    and isfinite(try_cast({{ bare }} as double)) then {{ bare }}
                {% if field.kind == 'number' %}
                when lower({{ key }}) in ('true', 'false') then cast(cast(lower({{ key }}) = 'true' as integer) as varchar)
                {% endif %}
            end
            {% endif %}
        {% endset %}
        {% if field.kind == 'number' %}
        , try_cast({{ digits }} as double)
        {% elif rate is defined %}
        , try_cast(try_cast({{ digits }} as double) * coalesce({{ rate.key }}_meaning, 1) as decimal(18, 4))
        {% else %}
        , try_cast({{ digits }} as decimal(18, 4))
        {% endif %}
    {% elif field.kind == 'country' %}
        {# NA is Namibia. #}
        , case
            when list_contains({{ placeholders | reject('eq', 'na') | list | literal }}, lower({{ key }})) then null
        {% if field.digits %}
            when regexp_full_match({{ key }}_code, '[0-9]+') then {{ padded(key ~ '_code', field.digits) }}
        {% endif %}
            else upper({{ key }})
        end
    {% elif field.kind in ('identifier', 'party') or field.digits %}
        {% set code = key ~ '_code' %}
        {% set ungrouped %}regexp_replace({{ code }}, '[^0-9]', '', 'g'){% endset %}
        , case
        {% if field.kind == 'party' %}
            when list_contains({{ placeholders | literal }}, lower({{ code }})) or regexp_full_match({{ code }}, '0+') then null
        {% endif %}
            when regexp_full_match({{ code }}, {{ rounded }}) then null
        {% if field.digits %}
            when regexp_full_match({{ code }}, '[1-9][0-9]{0,2}([,.\pZ][0-9]{3})+') and length({{ ungrouped }}) <= {{ field.digits | literal }}
                then lpad({{ ungrouped }}, {{ field.digits | literal }}, '0')
            when regexp_full_match({{ code }}, '[0-9]+') then {{ padded(code, field.digits) }}
        {% endif %}
            else nullif({{ code }}, '')
        end
    {% else %}
        , nfc_normalize({{ cell.whole(key) }})
    {% endif %}
        as {{ key }}_value
{% endfor %}
    from prepared
),

judged as (
    select
        *,
        case
            when ragged is not null then struct_pack(
                reason := 'the row does not have the header''s number of cells',
                column_key := '',
                cell := ragged,
                is_ambiguous := false
            )
{# Times and numbers come first: a total under the table is a rejected row, not an unknown label. #}
{% for column in columns if column.field.kind in ('time', 'amount', 'number') %}
    {% set key, is_time = column.key, column.field.kind == 'time' %}
            when {{ key }}_value is null and not list_contains({{ empty_words | literal }}, lower({{ key }}))
                then {{ fault(column, 'is not a date' if is_time else 'is not a number, or is too large') }}
    {% if column.field.empty == 'reject' %}
            when {{ key }}_value is null then {{ fault(column, 'is empty') }}
    {% endif %}
    {% if is_time %}
            when cast({{ key }}_value as date) not between {{ earliest | literal }} and {{ latest | literal }}
                then {{ fault(column, 'has a date outside earliest_year and max_days_ahead') }}
    {% endif %}
{% endfor %}
{% for column in columns if column.field.kind not in ('time', 'amount', 'number') %}
    {% set key, kind = column.key, column.field.kind %}
    {% if kind in ('label', 'currency') %}
            when {{ key }} is not null and not {{ key }}_is_known
                then {{ fault(column, 'has a label value not seen before' if kind == 'label' else 'has a currency without a rate', true) }}
    {% elif kind in ('identifier', 'party') and refuse_rounded %}
            when {{ key }}_value is null and regexp_full_match({{ key }}_code, {{ rounded }})
                then {{ fault(column, 'has an identifier that a spreadsheet has rounded', true) }}
    {% endif %}
    {% if column.field.empty == 'reject' %}
            when {{ key }}_value is null then {{ fault(column, 'is empty') }}
    {% endif %}
{% endfor %}
        end as fault
    from typed
    where true
{% for column in columns if column.field.empty == 'skip' %}
        and (
            ragged is not null
            or {{ column.key }}_value is not null
            or not list_contains({{ empty_words | literal }}, lower({{ column.key }}))
        )
{% endfor %}
)

select
    line,
{% for column in columns %}
    {{ column.key }}_value,
{% endfor %}
    fault,
    case
        when fault is not null then coalesce(ragged, cast(json_object(
{% for column in columns | unique(attribute='title', case_sensitive=true) %}
            {{ column.title | literal }}, {{ column.key }}{{ ',' if not loop.last }}
{% endfor %}
        ) as varchar))
    end as content
from judged
