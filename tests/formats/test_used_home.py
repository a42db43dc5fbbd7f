"""Runs every command and every request, as real processes, in a home that Codex has used.

It is one test with subtests, so that xdist creates the home once and not in each worker.
"""

import asyncio

from codex_mcp_ls.features.catalog import REQUESTS
from tests.formats import command_cases, lsp_cases, request_cases
from tests.formats.command_runner import CommandRunner, list_commands, list_json_commands
from tests.formats.request_client import RequestClient
from tests.formats.snapshots import assert_matches_listing
from tests.formats.used_home import start_used_home
from tests.support.lsp import editing


def list_cases(*modules):
    """Yield a label and a function for each `check_*` function, in definition order."""
    for module in modules:
        for name, function in vars(module).items():
            if name.startswith("check_"):
                yield f"{module.__name__.rpartition('.')[2]}.{name}", function


def list_advertised_features(capabilities):
    features = capabilities.keys() - {"positionEncoding"}
    return features | set(capabilities["executeCommandProvider"]["commands"])


def run_command_cases(home, subtests):
    cli = CommandRunner(home)
    for label, run_case in list_cases(command_cases):
        with subtests.test(label):
            run_case(cli, home)
    with subtests.test("every command has a case"):
        assert cli.executed == list_commands().keys()
    with subtests.test("every --json output has a sample"):
        assert cli.sampled == list_json_commands()


async def run_request_cases(home, subtests):
    async with editing(home.box, {"registryUrl": home.registry.url}) as editor:
        client = RequestClient(home, editor)
        for label, run_case in list_cases(request_cases, lsp_cases):
            await request_cases.wait_until_idle(editor)
            with subtests.test(label):
                await run_case(client, home)
    with subtests.test("every request and advertised feature has a case"):
        assert client.executed == REQUESTS.keys() | list_advertised_features(editor.capabilities)
    with subtests.test("untyped objects match their samples"):
        assert_matches_listing("wire-untyped-objects.txt", client.untyped_objects)


def test_every_command_and_request(box, subtests):
    with start_used_home(box) as home:
        run_command_cases(home, subtests)
        asyncio.run(run_request_cases(home, subtests))
