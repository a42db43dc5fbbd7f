"""Each row names its group, and the file that holds its switch if that is another."""

import msgspec

from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.workspace.workspace import Workspace


def entry(name, extra=""):
    return f'[mcp_servers.{name}]\ncommand = "tool"\n{extra}\n'


def test_groups_and_briefs(box):
    own = "".join(entry(name, 'args = ["a"]') for name in ("mine", "muted", "ruled"))
    box.write(box.config, box.trust + own)
    box.write(box.project_config, entry("team") + entry("muted", "enabled = false"))
    box.write(box.system / "config.toml", entry("site"))
    box.write(box.system / "managed_config.toml", "[mcp_servers.ruled]\nenabled = false\n")

    status = msgspec.to_builtins(Workspace(box.context(), Options()).status())

    rows = {row["name"]: row for row in status["data"]}
    assert {row["group"] for row in rows.values()} <= {group["id"] for group in status["groups"]}
    assert {name: row["group"] for name, row in rows.items()} == {
        "mine": str(box.config),
        "muted": str(box.config),
        "ruled": str(box.config),
        "site": str(box.system / "config.toml"),
        "team": str(box.project_config),
    }
    assert {name: row["brief"].split()[0] for name, row in rows.items() if "brief" in row} == {
        "muted": ".codex/config.toml",
        "ruled": "managed_config.toml",
    }
