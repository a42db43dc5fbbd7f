"""Offers the fixtures of the VS Code journeys to each of their files."""

from tests.editors.vscode_fixtures import home, shared_window, vscode, window

__all__ = ["home", "shared_window", "vscode", "window"]
