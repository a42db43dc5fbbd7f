"""Servers made with the mcp SDK, and published ones."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from codex_mcp_ls.probe.run import call, probe
from tests.probe.entries import check_against_codex, target

SDK_SERVER = str(Path(__file__).with_name("sdk_server.py"))
PUBLISHED = os.environ.get("PUBLISHED_MCP_BIN")


@pytest.fixture
def sdk_url():
    with subprocess.Popen([sys.executable, SDK_SERVER, "http"], stdout=subprocess.PIPE) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
        process.kill()


async def test_sdk_servers(box, sdk_url):
    entries = {"stdio": {"command": sys.executable, "args": [SDK_SERVER]}, "http": {"url": sdk_url}}
    await check_against_codex(box, {name: (entry, None) for name, entry in entries.items()})
    for entry in entries.values():
        server = target(box, entry)
        result, total = await asyncio.gather(
            probe(server, full=True), call(server, "add", {"a": 2, "b": 3})
        )
        found = result.inventory
        assert [(t.name, t.read_only, t.parameters) for t in found.tools] == [
            ("add", True, ("a", "b"))
        ]
        assert (found.resources, found.templates, found.prompts) == (
            ("notes",),
            ("note",),
            ("greet",),
        )
        assert (total.ok, total.text) == (True, "5")


@pytest.mark.skipif(not PUBLISHED, reason="PUBLISHED_MCP_BIN is not set")
@pytest.mark.parametrize(
    ("command", "tool", "arguments", "expected"),
    [
        ("mcp-server-everything", "echo", {"message": "hello"}, "Echo: hello"),
        ("mcp-server-time", "get_current_time", {"timezone": "Asia/Tokyo"}, "+09:00"),
    ],
)
async def test_published_servers(box, command, tool, arguments, expected):
    box.env["PATH"] = os.pathsep.join([os.path.abspath(PUBLISHED), os.environ["PATH"]])
    entry = {"command": command}
    await check_against_codex(box, {"published": (entry, None)})
    result = await call(target(box, entry), tool, arguments)
    assert result.ok and expected in result.text
