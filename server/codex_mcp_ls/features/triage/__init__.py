"""The parts of `doctor`: its report, the questions that it asks, and the report as text."""
