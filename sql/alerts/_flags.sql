-- The spellings of a yes-or-no column.
{% set yes = ['y', 'yes', 'true', 'да'] %}
{% set no = ['n', 'no', 'false', 'нет'] %}
