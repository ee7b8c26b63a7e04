"""Metrics, intervals, audits and explanations."""
