-- Expressions over one cell of text, shared by the queries that survey a file and the one that types it.

{% set currency = '\\p{Sc}|\\b(?:USD|EUR|GBP|CHF|JPY|CNY|KZT|RUB|SEK|NOK|DKK|CAD|AUD|INR|AED)\\b|тенге|тг\\.?|руб\\.?' %}
{% set plain_number = '-?[0-9]+([.,][0-9]+)?' %}
{% set with_exponent = '[+-]?[0-9]+(\\.[0-9]+)?[eE][+-]?[0-9]+' %}
{% set with_mark = {
    '.': "[+-]?(([0-9]+|[1-9][0-9]{0,2}(,[0-9]{3})+|[1-9][0-9]{0,2}( [0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})(\\.[0-9]*)?|\\.[0-9]+)",
    ',': "[+-]?(([0-9]+|[1-9][0-9]{0,2}(\\.[0-9]{3})+|[1-9][0-9]{0,2}( [0-9]{3})+)(,[0-9]*)?|,[0-9]+|[0-9]+,[0-9]+[eE][+-]?[0-9]+)",
} %}

{# The time of day with all that follows it, and the date before it. #}
{% macro clock(cell) %}regexp_extract({{ cell }}, '[0-9]?[0-9]:[0-9][0-9].*'){% endmacro %}
{% macro day(cell) %}regexp_replace({{ cell }}, '[0-9]?[0-9]:[0-9][0-9].*', ''){% endmacro %}

{# A number without its currency, with plain spaces between thousands and its sign in front. #}
{% macro bare_number(cell) %}
case
    when regexp_full_match({{ cell }}, {{ plain_number | literal }}) then {{ cell }}
    else regexp_replace(
        trim(regexp_replace(
            regexp_replace(replace({{ cell }}, '−', '-'), {{ currency | literal }}, ''), '[\pZ''’]+', ' ', 'g'
        )),
        '^\( ?(.*?) ?\)$|^(.+?) ?-$|^- (.*)$', '-\1\2\3'
    )
end
{%- endmacro %}

{# Without what spreadsheets add to keep a code as text: ="0311", and an apostrophe before it. #}
{% macro unwrapped(cell) %}
case
    when {{ cell }} like '="%"' then {{ cell }}[3:-2]
    when {{ cell }} like '''%' then regexp_replace({{ cell }}, '^''([0-9]+$|[=+@-])', '\1')
    else {{ cell }}
end
{%- endmacro %}

{# A code that has passed through a column of floats: 311.0 is 311. #}
{% macro whole(cell) %}regexp_replace({{ cell }}, '^([0-9]+)\.0$', '\1'){% endmacro %}
