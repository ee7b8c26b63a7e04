"""Feature families that are fitted, and so only ever on the training rows of a fold."""
