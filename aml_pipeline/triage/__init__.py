"""Alert triage: what is particular to ranking the alerts of a rule engine."""
