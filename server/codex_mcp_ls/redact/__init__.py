"""What is secret, and how to make text safe to show."""
