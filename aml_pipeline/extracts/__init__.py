"""Reading users' files, the column contract, and the record of what a home has taken in."""
