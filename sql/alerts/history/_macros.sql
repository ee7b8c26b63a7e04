-- Expressions that the history queries share.
{#
Every sum is one of whole numbers, so it depends neither on the order of rows nor on other alerts' rows.
A level is an index as it is, or the signed logarithm of money, in ten-thousandths.
#}
{% set day = 86400 %}

{# The last moment that an alert may know of. With `whole_days`, midnight stands for the day it begins. #}
{% macro cutoff(date, whole_days) %}
case when {{ 'true' if whole_days else 'false' }} and {{ date }} = date_trunc('day', {{ date }}) then {{ date }} + to_microseconds({{ day * 1000000 - 1 }}) else {{ date }} end
{%- endmacro %}

{% macro name(family, label, cell=none) %}{{ (family ~ ': ' ~ label ~ (' (' ~ cell.name ~ ')' if cell else '')) | ident }}{% endmacro %}

{% macro within(cell) %}
{{ {none: 'true', true: 'is_incoming', false: 'not is_incoming'}[cell.incoming] }}{{ ' and kind = ' ~ cell.kind if cell.kind is not none }}
{%- endmacro %}

{# These read `totals` or `cell_totals`. #}
{% macro count(condition) %}coalesce(sum(n) filter (where {{ condition }}), 0){% endmacro %}
{% macro mean(total, condition) %}cast(sum({{ total }}) filter (where {{ condition }}) as double) / sum(n) filter (where {{ condition }}){% endmacro %}
{% macro level(condition) %}{{ mean('level_sum', condition) }} / 1e4{% endmacro %}
{% macro share(condition, among) %}{{ count(among ~ ' and ' ~ condition) }} / nullif({{ count(among) }}, 0){% endmacro %}
{% macro deviation(condition) %}
case when {{ count(condition) }} > 1 then sqrt(greatest(
    {{ mean('square_sum', condition) }} / 1e8 - pow({{ mean('amount_sum', condition) }}, 2), 0
) * {{ count(condition) }} / ({{ count(condition) }} - 1)) end
{%- endmacro %}
