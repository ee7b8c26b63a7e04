"""Invented data for the demos and tests. Scores on it are no evidence of quality."""
