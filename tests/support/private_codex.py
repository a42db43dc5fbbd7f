"""An app server that a test has to itself."""

import subprocess
from contextlib import asynccontextmanager

from codex_mcp_ls.codex.app_server.connect import converse_with, run_codex


@asynccontextmanager
async def spawn(binary, context):
    """It has the context's folder and overrides, but takes no profile."""
    async with (
        run_codex(binary, context, ["app-server"], subprocess.DEVNULL) as process,
        converse_with(process) as connection,
    ):
        yield connection
