"""What the application asks of whoever is in front of it."""

from abc import ABC, abstractmethod

from codex_mcp_ls.protocol.status import StatusChange
from codex_mcp_ls.rows.commands import GlobalOptions
from codex_mcp_ls.toml.document import Document
from codex_mcp_ls.workspace.workspace import SHELL_ENVIRONMENT, Workspace


class Frontend(ABC):
    """An editor or a terminal. The defaults suit one that has no buffers."""

    whose_environment = SHELL_ENVIRONMENT
    shows_every_folder = False
    # Without this, rows are derived only when they are read, and `rows_changed` is never called.
    draws_rows = True
    logs_to_stderr = False

    @abstractmethod
    async def open_url(self, url: str) -> None:
        """Show the user a login page."""

    @abstractmethod
    def show_error(self, message: str) -> None:
        """Display an internal error that no request can return."""

    async def edit_buffer(self, real: str, base: Document, new: Document) -> bool:
        """Turn the buffer of a real path from `base` into `new`, and tell whether that worked."""
        return False

    def command_line(self, workspace: Workspace, *words: str) -> str:
        """One of our commands to paste, in backquotes, that looks at the same config."""
        context, options = workspace.context, workspace.options
        return GlobalOptions(
            folder=context.cwd,
            profile=context.profile,
            overrides=context.overrides,
            codex=options.codex_path,
            remote=options.remote_url,
            token_variable=options.remote_token_variable,
        ).command_line(*words)

    def rows_changed(self, change: StatusChange) -> None:
        """Called with the news of the rows that it shows: the first folder's, or every folder's."""
        return

    def state_changed(self) -> None:
        """Called when the rows or findings of any workspace may have changed."""
        return
