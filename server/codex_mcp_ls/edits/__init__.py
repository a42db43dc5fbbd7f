"""Changing the configuration: plans, their checks, the writer and the history."""
