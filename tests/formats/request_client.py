"""Sends requests to a real language server, and records which ones were sent."""

import json
from collections import defaultdict

import msgspec

from codex_mcp_ls.features.catalog import REQUESTS
from tests.formats.snapshots import describe_json

# A sample has "*" for these values: a version differs between runs, and names would repeat lines.
_MASKED_KEYS = ("expectedVersion", "name")


class RequestClient:
    """`executed` holds the requests, commands and capabilities that were used.

    `untyped_objects` holds, by method, the parts of the results that the product builds from plain
    dicts and that no schema describes.
    """

    def __init__(self, home, editor):
        self.home, self.editor = home, editor
        self.executed, self.untyped_objects = set(), defaultdict(set)

    async def send(self, request_name, /, **params):
        """Send `codexMcp/REQUEST_NAME`, and check the result against its declared type."""
        self.executed.add(request_name)
        result = await self.editor.ask(request_name, **params)
        assert_conforms(result, REQUESTS[request_name].result)
        self.record_untyped_objects(f"codexMcp/{request_name}", result)
        return result

    async def send_change(self, request_name, /, outcome="saved", **params):
        result = await self.send(request_name, **params)
        if result["outcome"] != outcome:
            raise AssertionError(f"{request_name}: expected outcome {outcome!r}, got {result}")
        return result

    async def send_to_document(self, method, needle=None, path=None, **params):
        """Send `textDocument/METHOD`, which the capability `METHODProvider` advertises."""
        self.executed.add(f"{method}Provider")
        return await self.editor.at(method, path or self.home.box.config, needle, **params)

    async def execute_command(self, command, editor=None):
        self.executed |= {"executeCommandProvider", command["command"]}
        params = {"command": command["command"], "arguments": command["arguments"]}
        return await (editor or self.editor).request("workspace/executeCommand", params)

    def record_untyped_objects(self, method, result):
        for item in _find_untyped_objects(self.home.replace_placeholders(result)):
            self.untyped_objects[method].add(json.dumps(item, sort_keys=True))


def assert_conforms(message, message_type):
    """Check that `message` has exactly the keys and types that `message_type` encodes."""
    encoded = json.loads(msgspec.json.encode(msgspec.convert(message, message_type)))
    if difference := describe_json(message) ^ describe_json(encoded):
        raise AssertionError(f"The message differs from {message_type} at {sorted(difference)}")


def _find_untyped_objects(value):
    """Yield each object that has `params`, without its English text."""
    if isinstance(value, list):
        for item in value:
            yield from _find_untyped_objects(item)
    elif isinstance(value, dict) and "params" in value:
        params = value["params"] | {k: "*" for k in _MASKED_KEYS if k in value["params"]}
        kept = {key: value[key] for key in ("id", "method", "view") if key in value}
        yield kept | {"params": params}
    elif isinstance(value, dict):
        yield from _find_untyped_objects(list(value.values()))
