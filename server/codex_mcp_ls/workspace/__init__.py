"""The application: folders, buffers, polling, following Codex and saving."""
