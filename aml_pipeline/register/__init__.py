"""Register monitoring: the month-by-month steps around the month-free core."""
