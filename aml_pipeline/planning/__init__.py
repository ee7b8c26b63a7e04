"""Steps, their fingerprints, and the planner that says which are stale."""
