"""Reads TOML text, finds its keys and makes the smallest edits. It knows nothing of Codex.

To read, use `document`. It cuts the text into `pieces`, reads each as a `section` with the
`locator`, and keeps them in an `outline`, so that the next version reads only what has changed.

To edit, use `changes`. It turns each change into `splices` or `removals` of text, which spell
values with `render` and ask `comments` what belongs to whom. In a large batch, each table is edited
as one of its `excerpts`.
"""
