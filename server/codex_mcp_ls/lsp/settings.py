"""Reads the editor's settings, and warns of those that name nothing."""

import asyncio
import os
from typing import Any

from msgspec.structs import replace
from pygls.exceptions import JsonRpcInvalidParams

from codex_mcp_ls.lsp.client import Client
from codex_mcp_ls.lsp.commands import decode
from codex_mcp_ls.lsp.editor import Editor
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.redact.text import plain


def read_options(settings: Any, client: Client, flags: Options, fallback: Options) -> Options:
    """The command line's `flags` fill in what the settings leave empty."""
    try:
        chosen = decode(settings, Options)
    except JsonRpcInvalidParams as error:
        client.show(f"The settings of codex-mcp-ls are not valid: {error.message}", is_failure=True)
        return fallback
    names = "codex_path", "remote_url", "remote_token_variable"
    return replace(
        chosen, **{name: getattr(chosen, name) or getattr(flags, name) for name in names}
    )


def warn_of_missing_profile(editor: Editor) -> None:
    context = editor.application.context
    if context.profile_file and not os.path.exists(context.profile_file):
        message = f"There is no profile {context.profile}: {context.profile_file} is missing."
        editor.client.show(plain(message), is_failure=True)


async def warn_of_wrong_codex(editor: Editor) -> None:
    if configured := editor.application.options.codex_path:
        from codex_mcp_ls.codex.binary.installation import find_codex, version_of

        binary = find_codex(editor.application.context, configured)
        if not (binary and await asyncio.to_thread(version_of, binary)):
            fault = "does not answer as Codex" if binary else "was not found"
            message = f"The Codex in your settings, {plain(configured)}, {fault}."
            editor.client.show(message, is_failure=True)
