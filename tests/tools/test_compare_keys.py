from codex_mcp_ls.codex.binary.installation import native_binary
from codex_mcp_ls.config.keys import SERVER_KEYS, TOP_LEVEL_KEYS
from codex_mcp_ls.config.shapes import ANY, Key, enum
from tests.support.sandbox import CODEX
from tests.tools.compare_keys import differences


def test_finds_what_a_stale_table_gets_wrong():
    top_level = {"gone": Key(ANY), "sandbox_mode": Key(enum("read-only"))}
    top_level["projects"] = TOP_LEVEL_KEYS["projects"]
    server = {
        name: key for name, key in SERVER_KEYS.items() if name != "default_tools_approval_mode"
    }
    found = set(differences(native_binary(CODEX), top_level, server | {"gone": Key(ANY)}))
    assert found >= {
        "new in Codex: model",
        "new in Codex: mcp_servers.NAME.default_tools_approval_mode",
        "unknown to Codex: gone",
        "unknown to Codex: mcp_servers.NAME.gone",
        "values of sandbox_mode: ours are ['read-only'], "
        "Codex's are ['danger-full-access', 'read-only', 'workspace-write']",
    }
    assert not [line for line in found if "projects" in line or "command" in line]
