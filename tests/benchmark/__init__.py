"""Times real processes beside their peers: `uv run python -m tests.benchmark`."""
