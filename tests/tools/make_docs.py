"""Writes the reference pages and the clients' types: `uv run python -m tests.tools.make_docs`."""

import json
from pathlib import Path

from codex_mcp_ls.config.keys import CONFIG, PLUGIN_SERVER, SERVER_KEYS
from codex_mcp_ls.features.catalog import REQUESTS
from codex_mcp_ls.protocol.methods import DID_CHANGE_DIRTY, DID_CHANGE_STATUS, PREFIX, SAVE_BUFFER
from codex_mcp_ls.rules.catalog import FAMILIES
from tests.tools import protocol_types

ROOT = Path(__file__).parents[2]
MARK = "<!-- The rest is generated: uv run python -m tests.tools.make_docs -->"


def rules():
    for family, members in FAMILIES.items():
        yield f"## {family}\n"
        for rule in members:
            yield f"### `{rule.code}`\n"
            yield f"{rule.severity.capitalize()}. {rule.reason}\n"
            if rule.example:
                yield f"```toml\n{rule.example}```\n"
            if rule.fix != "None.":
                yield f"Fix: {rule.fix[0].lower()}{rule.fix[1:]}\n"


def keys():
    def table(title, members):
        yield f"## {title}\n"
        yield "| Key | Value | Only for | Default | Meaning |\n|---|---|---|---|---|"
        for name, key in members.items():
            default = "" if key.default is None else f"`{json.dumps(key.default)}`"
            only = {None: "", "stdio": "stdio", "streamable_http": "HTTP"}[key.transport]
            yield f"| `{name}` | {key.shape.description} | {only} | {default} | {key.description} |"
        yield ""

    yield from table("`[mcp_servers.NAME]`", SERVER_KEYS)
    yield from table("`[mcp_servers.NAME.tools.TOOL]`", SERVER_KEYS["tools"].shape.item.keys)
    yield from table("`[mcp_servers.NAME.oauth]`", SERVER_KEYS["oauth"].shape.keys)
    yield from table('`[plugins."P@M".mcp_servers.NAME]`', PLUGIN_SERVER.keys)
    yield from table("Top level", {n: key for n, key in CONFIG.keys.items() if key.description})


def protocol():
    yield "## Methods\n"
    yield "| Request | Params | Result | Purpose |\n|---|---|---|---|"
    for name, request in REQUESTS.items():
        kinds = f"{request.params.__name__} | {request.result.__name__}"
        yield f"| `{PREFIX}{name}` | {kinds} | {request.purpose} |"
    yield "\n| From the server | Params | Purpose |\n|---|---|---|"
    yield f"| `{DID_CHANGE_STATUS}` (notification) | StatusChange | Rows that have changed. |"
    yield f"| `{SAVE_BUFFER}` (request) | `{{uri}}` | Save this buffer. |"
    yield "\n| From the client | Params | Purpose |\n|---|---|---|"
    yield f"| `{DID_CHANGE_DIRTY}` (notification) | DirtyChange | A buffer is unsaved, or saved. |"
    yield "\n## Types\n"
    for name, description, interface in protocol_types.interfaces():
        yield f"**{name}**" + (f". {description}" if description else "") + "\n"
        yield f"```ts\n{interface}\n```\n"


GENERATED = {
    "docs/rules.md": rules,
    "docs/keys.md": keys,
    "docs/protocol.md": protocol,
    "editor-clients/vscode/src/protocol.ts": protocol_types.typescript,
    "editor-clients/neovim/lua/codex-mcp/protocol.lua": protocol_types.lua,
}


def render(file):
    """A page keeps the introduction above its mark."""
    lines = list(GENERATED[file]())
    if file.endswith(".md"):
        introduction = (ROOT / file).read_text(encoding="utf-8").partition(MARK)[0]
        lines.insert(0, f"{introduction}{MARK}\n")
    return "\n".join(lines).rstrip() + "\n"


if __name__ == "__main__":
    for file in GENERATED:
        (ROOT / file).write_text(render(file), encoding="utf-8")
