-- Differences between the levels of an alert's own cells, which trees would need many splits to form.
{% import "alerts/history/_macros.sql" as m %}
with levels as (
    select
{% for cell in layout.cells %}
        {{ m.level(m.within(cell)) }} as level_{{ loop.index0 }},
        {{ m.share(m.within(cell), 'true') }} as share_{{ loop.index0 }},
{% endfor %}
        alert
    from cell_totals
    group by alert
),

interactions as (
    select
{% for cell in layout.cells %}
    {% set at = loop.index0 %}
    {% if at %}
        level_{{ at }} - level_0 as {{ m.name('interactions', 'level over the overall level', cell) }},
    {% endif %}
        share_{{ at }} * level_{{ at }} as {{ m.name('interactions', 'share times level', cell) }},
    {% for other in layout.cells %}
        {% set across_directions = cell.kind == other.kind and cell.incoming is false and other.incoming is true %}
        {% set across_types = cell.incoming is none and other.incoming is none and 0 < loop.index0 < at %}
        {% if across_directions or across_types %}
        level_{{ at }} - level_{{ loop.index0 }} as {{ m.name('interactions', 'level over ' ~ other.name, cell) }},
        {% endif %}
    {% endfor %}
{% endfor %}
        alert
    from levels
)

select * from interactions
