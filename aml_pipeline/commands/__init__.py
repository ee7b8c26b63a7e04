"""What each `aml` command does. `cli.py` imports these only when they run."""
