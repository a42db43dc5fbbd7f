"""Runs a request that changes something, and reports what the running Codex made of it."""

import sys
from argparse import Namespace
from typing import TextIO

from msgspec import UNSET
from msgspec.structs import replace

from codex_mcp_ls.cli.advice import command_line, operands
from codex_mcp_ls.cli.output import fail, note, say
from codex_mcp_ls.cli.progress import progress
from codex_mcp_ls.cli.session import in_application, perform
from codex_mcp_ls.features.request import Request
from codex_mcp_ls.protocol.params import Params
from codex_mcp_ls.protocol.results import Outcome
from codex_mcp_ls.rows.text import some
from codex_mcp_ls.workspace.services import Services

MAX_NAMED = 20

_COMMON_OPTIONS = {"scope": "scope", "force": "force", "yes": "confirmed", "dry_run": "dry_run"}


def change[P: Params](
    arguments: Namespace, request: Request[P, Outcome], params: P, tells_of_codex: bool = True
) -> int:
    """The whole of a command that makes one change."""
    params = with_common_options(params, arguments)
    return in_application(
        arguments, lambda services: change_in(services, arguments, request, params, tells_of_codex)
    )


async def change_in[P: Params](
    services: Services,
    arguments: Namespace,
    request: Request[P, Outcome],
    params: P,
    tells_of_codex: bool = True,
) -> int:
    """Make the change, report it, and say how to try the servers that it has defined."""
    outcome = await perform(request, services, params)
    code = await report(outcome, services if tells_of_codex else None, sys.stdout)
    for offer in outcome.offers:
        names = offer.params.get("names") or [offer.params["name"]]
        probing = command_line(
            arguments, "probe", *operands(names if len(names) <= MAX_NAMED else [])
        )
        say(f"To try {'them' if names[1:] else 'it'}, run {probing}.")
    return code


def with_common_options[P: Params](params: P, arguments: Namespace) -> P:
    """Adds those of --scope, --force, --yes and --dry-run that were given."""
    given = {field: getattr(arguments, option, None) for option, field in _COMMON_OPTIONS.items()}
    return replace(params, **{field: value for field, value in given.items() if value})


async def report(outcome: Outcome, services: Services | None, stream: TextIO) -> int:
    """A dry run's diff has the stream to itself. Without `services`, Codex is not mentioned."""
    if outcome.failed:
        return fail(outcome.message)
    if outcome.diff is not UNSET:
        say(outcome.diff, end="", stream=stream)
        note(outcome.message)
        return 0
    say(outcome.message, stream=stream)
    has_news = services and (outcome.files or services.follower.connection)
    news = await _reload_news(services) if services and has_news else None
    if news and news not in outcome.message:
        say(news, stream=stream)
    return 0


async def _reload_news(services: Services) -> str | None:
    machine = services.workspace.machine
    later = f"{services.frontend.command_line(services.workspace, 'refresh')} applies it now."
    was_due = machine.reloading is not None or machine.is_reload_due
    with progress("Waiting for Codex to reload"):
        error = await services.follower.reloaded()
    if error:
        fail(f"It stays saved, but the running Codex did not take it: {error}")
    elif reason := services.follower.link.reason_to_hold():
        return reason
    elif machine.is_held:
        return f"Codex is in a turn, so it was not reloaded. {later}"
    elif machine.unapplied and machine.thread_id:
        names = some(sorted(machine.unapplied))
        return f"The running Codex may lack what is saved for {names}. {later}"
    elif was_due:
        return "The running Codex has reloaded."
    elif services.follower.connection is None:
        return services.workspace.attachment.note
    return None
