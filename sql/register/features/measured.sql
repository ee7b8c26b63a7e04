-- The declared features among a family's measures.
{% import "register/features/macros.sql" as m %}
{{ m.select_features(features, table, is_typed=true) }}
