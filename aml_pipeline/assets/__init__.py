"""The Dagster side: assets, checks, jobs, automation and the launcher."""
