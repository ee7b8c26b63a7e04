"""The monthly report and model card."""
