"""How a feature declares its request. To add one, put a file like `refresh.py` beside this."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from msgspec.structs import replace

from codex_mcp_ls.codex.app_server.rpc import CodexError
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.protocol.methods import PREFIX
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Attempt, Result
from codex_mcp_ls.workspace.internal_errors import RequestError
from codex_mcp_ls.workspace.services import Services


@dataclass(frozen=True)
class Request[P: Params, R: Result]:
    """One thing that a user can ask for. The editors and the command line both call it.

    One that `writes` runs to its end even if it is cancelled. A slow one has `progress`, which
    gives the title to show meanwhile. One that `asks_codex` waits for the first try to join Codex,
    since right after start-up it would otherwise say that no Codex is running.
    """

    name: str
    params: type[P]
    result: type[R]
    handler: Callable[[Services, P], Awaitable[R]]
    writes: bool
    asks_codex: bool
    progress: Callable[[P], str] | None

    @property
    def purpose(self) -> str:
        """The handler's docstring, which is the request's line in the manual."""
        return " ".join((inspect.getdoc(self.handler) or "").split())

    async def __call__(self, services: Services, params: P) -> R:
        try:
            result = await self.handler(services, params)
        except Refusal as refusal:
            return self.result.refusing(await _lock_of(services, params, refusal.reason) or refusal)
        except CodexError, OSError:
            raise
        except Exception as error:
            raise RequestError(PREFIX + self.name, params) from error
        if isinstance(result, Attempt) and (
            lock := await _lock_of(services, params, result.reason)
        ):
            return replace(result, reason=lock.reason, message=lock.message, notice=lock.message)
        return result


async def _lock_of(services: Services, params: Params, reason: object) -> Refusal | None:
    """A name that no file knows may be that of a locked row, whose lock is the better answer."""
    name = getattr(params, "name", None)
    row = await services.follower.fileless_row(name) if name and reason == "unknownServer" else None
    return (
        Refusal(row.lock.reason, f"{row.title}: {row.lock.message}") if row and row.lock else None
    )


def request[P: Params, R: Result](
    name: str,
    params: type[P],
    result: type[R],
    *,
    writes: bool = False,
    asks_codex: bool = False,
    progress: Callable[[P], str] | None = None,
) -> Callable[[Callable[[Services, P], Awaitable[R]]], Request[P, R]]:
    """Make a handler the request `codexMcp/NAME`."""
    return lambda handler: Request(name, params, result, handler, writes, asks_codex, progress)
