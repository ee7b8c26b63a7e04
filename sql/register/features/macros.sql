{# What the feature queries share. A `tick` is `reported_at` in microseconds. #}

{# Rows of the span, and of so many days before it. #}
{% macro within(span, days=0, column="reported_at") -%}
{{ column }} >= {{ span.start | literal }}{% if days %} - interval {{ days }} day{% endif %} and {{ column }} < {{ span.end | literal }}
{%- endmacro %}

{% macro ticks(days) -%}
{{ (days * 86400000000) | int }}
{%- endmacro %}

{# The window of a row's own instant and the days before it. A row exactly that much older is outside. #}
{% macro last_days(key, days) -%}
(partition by {{ key }} order by tick range between {{ ticks(days) | int - 1 }} preceding and current row)
{%- endmacro %}

{% macro hours(ticks) -%}
({{ ticks }}) / 3600000000.0
{%- endmacro %}

{% macro ratio(above, below) -%}
cast({{ above }} as double) / nullif(cast({{ below }} as double), 0)
{%- endmacro %}

{# The final select: the declared features, in their declared order and types.
   From a wide decimal, the way through double is ten times as fast. #}
{% macro select_features(features, step, is_typed=false) -%}
select
    row_key
{% for feature in features %}
{% if is_typed %}
    , {{ feature.name | ident }}
{% elif feature.categorical %}
    , cast({{ feature.name | ident }} as varchar) as {{ feature.name | ident }}
{% else %}
    , cast(cast({{ feature.name | ident }} as double) as float) as {{ feature.name | ident }}
{% endif %}
{% endfor %}
from {{ step }}
{%- endmacro %}

{# True or false, never null. The values are text from the settings, also for a column of numbers. #}
{% macro is_among(column, values, is_text) -%}
coalesce({{ column }} in (
{%- for value in values %}
{{ value | literal if is_text else "try_cast(" ~ value | literal ~ " as double)" }}{{ "" if loop.last else ", " }}
{%- endfor %}
), false)
{%- endmacro %}

{# Sorting and joining on a 64-bit hash takes half the time of text. An unknown party stays null. #}
{% macro party(column) -%}
case when {{ column }} is not null then hash({{ column }}) end
{%- endmacro %}

{# The same for the measures, where nobody is 0. #}
{% macro key() -%}
case when {{ varargs | join(" is not null and ") }} is not null then hash({{ varargs | join(", ") }}) else 0 end
{%- endmacro %}

{# An amount as a whole number of ten-thousandths. A plain product would take a slower, wider type. #}
{% macro units(amount) -%}
10000 * cast(trunc({{ amount }}) as bigint) + cast(10000 * ({{ amount }} % 1) as bigint)
{%- endmacro %}

{# What the measures read of every row of `source`. Only the span's rows need their key. #}
{% macro measured_row(span) -%}
case when source.reported_at >= {{ span.start | literal }} then source.row_key end as row_key,
    epoch_us(source.reported_at) as tick,
    {{ units("source.amount") }} as units
{%- endmacro %}

{% macro since(span, days=0, column="tick") -%}
{{ column }} >= epoch_us({{ span.start | literal }}) - {{ ticks(days) }}
{%- endmacro %}

{# Steps from `reports` to `contacts`: a row for each pair and instant from so many days before the span,
   with `is_new` where the sender had not paid the recipient in 150 days. Paying oneself is no contact. #}
{% macro contacts(span, days) -%}
recent_payments as (
    select sender, recipient, tick
    from reports
    where {{ since(span, days) }} and sender <> recipient
    group by sender, recipient, tick
),

payments as (
    select sender, recipient, tick from recent_payments
    union all
    -- Of the long past, only each pair's last payment matters.
    select older.sender, older.recipient, max(older.tick) as tick
    from reports as older
    semi join recent_payments as recent on older.sender = recent.sender and older.recipient = recent.recipient
    where not {{ since(span, days, "older.tick") }}
    group by older.sender, older.recipient
),

contacts as (
    select
        sender,
        recipient,
        tick,
        coalesce(tick - lag(tick) over (partition by sender, recipient order by tick) >= {{ ticks(150) }}, true) as is_new
    from payments
    qualify {{ since(span, days) }}
)
{%- endmacro %}

{# The window of a daily summary over the whole days before its own. #}
{% macro days_before(key, days) -%}
(partition by {{ key }} order by report_day - date '1970-01-01' range between {{ days }} preceding and 1 preceding)
{%- endmacro %}
