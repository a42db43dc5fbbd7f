"""Generated configs, and a JSON schema of our key table for the TOML language servers."""

import random
import re

from codex_mcp_ls.config.keys import CONFIG
from tests.support.daemon import OFFLINE_CONFIG
from tests.support.spellings import SPELLINGS, spell_servers

COMMANDS = ("npx", "uvx", "docker", "node")
# An unknown key in the middle server, for the typist to respell.
TYPO = "typox"


def configs(only=None, with_typo=False):
    """The name, number of servers and text of each input whose name matches the pattern `only`."""
    named = [(f"{count:,}", count, config(count, 0, with_typo)) for count in (20, 200, 2000)]
    named.append(("20 + 500 projects", 20, config(20, 500, with_typo)))
    named += (
        (f"{count:,} as {spelling}", count, short_config(count, spelling, with_typo))
        for count in (200, 2000)
        for spelling in SPELLINGS
    )
    return [each for each in named if re.search(only or "", each[0])]


def short_config(count, spelling, with_typo=False, extra=None):
    """Entries so short that the peers have least to read."""
    servers = {
        f"server-{index}": {"command": "npx", "args": ["-y", f"@acme/s{index}"]} | (extra or {})
        for index in range(count)
    }
    servers[f"server-{count // 2}"] |= {TYPO: True} if with_typo else {}
    return OFFLINE_CONFIG + spell_servers(servers, spelling)


def fixable_config(count, spelling):
    """Entries as other clients have them: each needs a removal, a renaming and a move."""
    foreign = {"type": "stdio", "disabled": False, "env": {"TOKEN": "${TOKEN}"}}
    return short_config(count, spelling, with_typo=True, extra=foreign)


def unknown_tool_keys(count):
    tables = (f"[mcp_servers.server-0.tools.t{i}]\nodd{i}x = 1\n" for i in range(count))
    return short_config(1, "headers") + "".join(tables)


def config(servers, projects=0, with_typo=False):
    """A mix of the entries that public configs have."""
    pick = random.Random(1)
    parts = [OFFLINE_CONFIG]
    for index in range(servers):
        name = f"server-{index}"
        lines = [f"# Used by team {pick.randrange(40)}", f"[mcp_servers.{name}]"]
        if pick.random() < 0.3:
            lines += [f'url = "http://127.0.0.1:9/{name}"', 'bearer_token_env_var = "TOKEN"']
        else:
            lines += [f'command = "{pick.choice(COMMANDS)}"', f'args = ["-y", "@acme/{name}"]']
        lines.append(f"enabled = {'false' if pick.random() < 0.2 else 'true'}")
        if with_typo and index == servers // 2:
            lines.append(f"{TYPO} = true")
        if pick.random() < 0.3:
            lines.append(f"startup_timeout_sec = {pick.randrange(10, 90)}")
        if lines[2].startswith("command") and pick.random() < 0.5:
            lines += ["", f"[mcp_servers.{name}.env]", f'DATA_DIR = "/data/{name}"']
        parts.append("\n".join(lines) + "\n")
    parts += (f'[projects."/src/app-{i}"]\ntrust_level = "trusted"\n' for i in range(projects))
    return "\n".join(parts)


def schema(shape=CONFIG):
    if shape.kind == "table":
        properties = {name: schema(key.shape) for name, key in shape.keys.items()}
        return {"type": "object", "properties": properties, "additionalProperties": False}
    if shape.kind == "map":
        return {"type": "object", "additionalProperties": schema(shape.item)}
    if shape.kind == "list":
        return {"type": "array", "items": schema(shape.item)}
    if shape.kind == "enum":
        return {"type": "string", "enum": list(shape.values)}
    kinds = {"string": "string", "boolean": "boolean", "integer": "integer", "seconds": "number"}
    if shape.kind in kinds:
        return {"type": kinds[shape.kind]}
    return {
        "type": ["string", "boolean", "number", "array", "object"],
        "additionalProperties": True,
    }
