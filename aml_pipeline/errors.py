"""The errors that users are meant to read."""


class Refusal(Exception):
    """Input or settings that cannot be used. The message names the cause and the remedy."""


class RunFailure(Exception):
    """A run that failed for another reason than its input."""
