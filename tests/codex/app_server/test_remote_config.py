import pytest

from codex_mcp_ls.codex.app_server.connect import Endpoint, attach
from codex_mcp_ls.codex.app_server.remote_config import VersionConflict, read_layers, write_values
from codex_mcp_ls.codex.app_server.rpc import CodexError


async def test_layers_come_lowest_first(box, running, endpoint):
    box.write(box.project_config, '[mcp_servers.p]\ncommand = "p"\n')
    untrusted = box.write("other/.codex/config.toml", 'model = "m"\n').parent.parent
    with running():
        async with attach(endpoint) as codex:
            *_, system, user, project = await read_layers(codex, str(box.project))
            assert (await read_layers(codex, str(untrusted)))[-1].active is False
    assert [layer.kind for layer in (system, user, project)] == ["system", "user", "project"]
    assert (user.path, project.path) == (str(box.config), str(box.project_config))
    assert project.active
    assert project.values == {"mcp_servers": {"p": {"command": "p"}}}


@pytest.mark.parametrize("name", ["a.b", 'q"uo\\te é'])
async def test_writes(box, running, name):
    key = ("mcp_servers", name, "enabled")
    with running(f"[mcp_servers.'{name}']\ncommand = 'x'\n", token="open-sesame") as user:
        async with attach(Endpoint("", user.url, user.token)) as codex:
            before = (await read_layers(codex, None))[-1]
            await write_values(codex, {key: False}, before.version)
            assert box.codex_server(name)["enabled"] is False
            with pytest.raises(VersionConflict):
                await write_values(codex, {key: True}, before.version)
            await write_values(codex, {key: None}, (await read_layers(codex, None))[-1].version)
            assert (await read_layers(codex, None))[-1] == before
            with pytest.raises(CodexError, match="invalid transport"):
                await write_values(
                    codex, {("mcp_servers", "new", "enabled"): False}, before.version
                )
