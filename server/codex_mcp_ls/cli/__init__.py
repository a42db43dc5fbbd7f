"""The command line. To add a command, put a file like `commands/rename.py` beside that one, and a
line in `commands/__init__.py`.

A command's file declares itself with `command` and may take shared `options` and `completers`. It
prints through `output` and asks through `prompts`. `session` runs a request in the application,
with progress and confirmations, and `changes` does so for a request that changes something.
"""
