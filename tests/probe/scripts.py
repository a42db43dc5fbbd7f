"""Writes scripts for `scripted`, serves them, and shows what the real Codex makes of them."""

import asyncio
import contextlib
import json
import sys
from http.server import BaseHTTPRequestHandler

import tomlkit

from tests.probe import scripted
from tests.support.daemon import OFFLINE_CONFIG
from tests.support.mcp_http import LoopbackServer
from tests.support.private_codex import spawn
from tests.support.provider import MockProvider
from tests.support.sandbox import CODEX

GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "scripted", "version": "1"},
}
DISCOVERED = {
    "resultType": "complete",
    "supportedVersions": ["2026-07-28"],
    "capabilities": {"tools": {}},
    "ttlMs": 0,
    "cacheScope": "private",
}
DONE = {"content": [{"type": "text", "text": "done"}]}


def tool(name, schema=None, **more):
    schema = {"type": "object", "properties": {}} if schema is None else schema
    return {"name": name, "description": "Does it.", "inputSchema": schema} | more


def taking(**properties):
    return {"type": "object", "properties": properties}


def script(*tools, greeting=None, **more):
    return {
        "initialize": {"result": GREETING | (greeting or {})},
        "tools/list": {"result": {"tools": tools or [tool("good")]}},
        "tools/call": {"result": DONE},
    } | more


def on_stdio(box, name, its_script, **settings):
    path = box.write(f"scripts/{name}.json", json.dumps(its_script))
    return {"command": sys.executable, "args": ["-IS", scripted.__file__, str(path)], **settings}


class ScriptedWeb(LoopbackServer):
    """Serves each script at a path. Its `ack` is the status, type and body for a notification."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(_Handler)
        self.scripts = {}

    def entry(self, name, its_script, **settings):
        self.scripts[f"/{name}"] = its_script
        return {"url": f"{self.origin}/{name}", **settings}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, kind=None, body=""):
        self.send_response(status)
        if kind:
            self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        self.answer(404)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if (its_script := self.server.scripts.get(self.path)) is None:
            return self.answer(502)
        if (text := scripted.reply(its_script, request)) is None:
            return self.answer(*its_script.get("ack", [202]))
        kind = its_script.get("type", "application/json")
        status = its_script.get("error_status", 200) if '"error": {' in text else 200
        return self.answer(status, kind, f"data: {text}\n\n" if "stream" in kind else text)


def write_config(box, entries, top=""):
    box.write(box.config, top + "\n" + OFFLINE_CONFIG + tomlkit.dumps({"mcp_servers": entries}))


class Reference:
    """A thread of the real Codex, whose model is a mock."""

    def __init__(self, codex, thread_id, provider):
        self.codex, self.thread_id, self.provider = codex, thread_id, provider

    async def connected(self, names):
        async def is_connected(name):
            query = {"threadId": self.thread_id, "serverName": name, "detail": "toolsAndAuthOnly"}
            (row,) = await self.codex.call_pages("mcpServerStatus/list", query, 120)
            return row["runtimeStatus"] == "connected"

        states = await asyncio.gather(*map(is_connected, names))
        return {name for name, state in zip(names, states, strict=True) if state}

    async def turn(self, *answers):
        """The requests of one turn in which the model gives these answers."""
        self.provider.requests.clear()
        for answer in answers:
            self.provider.queue(answer)
        with self.codex.notifications() as inbox:
            words = [{"type": "text", "text": "hi"}]
            await self.codex.call("turn/start", {"threadId": self.thread_id, "input": words}, 60)
            async for method, _ in inbox:
                if method == "turn/completed":
                    return list(self.provider.requests)
        raise AssertionError("Codex has gone")


@contextlib.asynccontextmanager
async def reference(box, *overrides):
    """The real Codex, on the config that the box has."""
    with MockProvider() as provider:
        mock = f'model_providers.mock={{name="mock",base_url="{provider.base_url}"}}'
        context = box.context(overrides=['model_provider="mock"', mock, *overrides])
        async with spawn(CODEX, context) as codex:
            started = await codex.call("thread/start", {"cwd": str(box.project)}, 60)
            yield Reference(codex, started["thread"]["id"], provider)
