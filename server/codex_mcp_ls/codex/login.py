"""Has Codex log in to an MCP server, or log out. The tokens stay with Codex."""

import re
import subprocess
from collections.abc import Awaitable, Callable, Sequence

import anyio
from msgspec import Struct

from codex_mcp_ls.codex.app_server.connect import output_lines, run_codex
from codex_mcp_ls.codex.app_server.rpc import LOST, CodexError, Connection, expect
from codex_mcp_ls.codex.causes import PRIVATE_AUTHORITY, cause
from codex_mcp_ls.config.context import Context

COMMAND_SECONDS = 30
LOGIN_SECONDS = 300

OpenUrl = Callable[[str], Awaitable[None]]

# What to do about the failures that Codex words like this.
_CURES = {
    r"(?i)registration failed: HTTP 40[45]": (
        "It may offer no login at all: if it takes a token, name its variable in "
        "`bearer_token_env_var`. If its provider gave you a client id, set `oauth.client_id`."
    ),
    r"(?i)registration": (
        "Register a client with the server's provider yourself, and put its id into the entry as "
        "`oauth.client_id`."
    ),
    r"(?i)certificate|error sending request for url \(https": PRIVATE_AUTHORITY,
}


class _LoginStarted(Struct, frozen=True, rename="camel"):
    """Codex's reply when a login has begun: the page on which the user goes on."""

    authorization_url: str
    login_id: str | None = None


async def login(
    context: Context,
    binary: str | None,
    connection: Connection | None,
    thread_id: str | None,
    name: str,
    scopes: Sequence[str],
    open_url: OpenUrl,
) -> None:
    """Returns once the user has logged in.

    A running Codex knows a project's servers only through a thread, and no profile's.
    Without a connection, every layer of the context counts.
    """

    async def open_web_page(url: str) -> None:
        # The MCP server chose this URL, and an editor would open any scheme.
        if not (re.match(r"(?i)https?://\S+$", url) and url.isprintable()):
            raise CodexError("The server's login address is not an http or https URL")
        await open_url(url)

    with anyio.move_on_after(LOGIN_SECONDS):
        if connection:
            await _login_through(connection, thread_id, name, scopes, open_web_page)
        else:
            options = ["--no-browser", *([f"--scopes={','.join(scopes)}"] if scopes else [])]
            await _mcp_command(context, binary, ["login", *options], name, open_web_page)
        return
    raise CodexError(f"The login was not finished within {LOGIN_SECONDS} s")


async def logout(context: Context, binary: str | None, name: str) -> bool:
    """Whether there was a login. A running thread keeps it until the next reload."""
    with anyio.move_on_after(COMMAND_SECONDS):
        lines = await _mcp_command(context, binary, ["logout"], name, None)
        return not any(line.startswith("No OAuth credentials") for line in lines)
    raise CodexError(f"Codex did not answer within {COMMAND_SECONDS} s")


def with_cure(failure: str) -> str:
    cures = (cure for words, cure in _CURES.items() if re.search(words, failure))
    return f"{failure.rstrip('.:')}. {cure}" if (cure := next(cures, None)) else failure


async def _login_through(
    connection: Connection,
    thread_id: str | None,
    name: str,
    scopes: Sequence[str],
    open_url: OpenUrl,
) -> None:
    params = {
        "name": name,
        "threadId": thread_id,
        "scopes": list(scopes) or None,
        "timeoutSecs": LOGIN_SECONDS + 1,
    }
    with connection.notifications() as inbox:
        try:
            started = expect(
                await connection.call("mcpServer/oauth/login", params, None), _LoginStarted
            )
        except CodexError as error:
            raise CodexError(cause(str(error)), error.code, error.data) from None
        await open_url(started.authorization_url)
        async for method, outcome in inbox:
            ours = (outcome.get("name"), outcome.get("loginId")) == (name, started.login_id)
            if method == "mcpServer/oauthLogin/completed" and ours:
                if outcome.get("success"):
                    return
                raise CodexError(cause(str(outcome.get("error") or "The login failed")))
    raise CodexError(LOST)


async def _mcp_command(
    context: Context, binary: str | None, command: list[str], name: str, on_url: OpenUrl | None
) -> list[str]:
    """Run `codex mcp`, which unlike the app server takes a profile, and give its output."""
    if not binary:
        raise CodexError("Codex is not installed")
    profile = [f"--profile={context.profile}"] if context.profile else []
    arguments = [*profile, "mcp", *command, "--", name]
    lines = []
    async with run_codex(binary, context, arguments, subprocess.STDOUT) as process:
        async for raw in output_lines(process):
            line = raw.decode(errors="replace").strip()
            if on_url and re.fullmatch(r"[A-Za-z][\w+.-]*:\S+", line):
                await on_url(line)
            else:
                lines.append(line)
        if await process.wait() == 0:
            return lines
    output = "\n".join(lines)
    failure = re.search(r"(?is)\berror: (.*)", output)
    chain = re.sub(r"\s*Caused by:\s*(0: )?|\n\d+: ", ": ", failure[1]) if failure else ""
    raise CodexError(cause(chain) or f"Codex exited with status {process.returncode}")
