"""Feature families: what the models are told about a row, from what was known at its time."""
