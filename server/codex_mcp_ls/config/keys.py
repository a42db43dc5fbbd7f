"""The key table of Codex 0.183: what the resolver, rules, completion and docs all read."""

from codex_mcp_ls.config.launch import DEFAULT_STARTUP_SECONDS, DEFAULT_TOOL_SECONDS
from codex_mcp_ls.config.shapes import (
    ANY,
    BOOLEAN,
    PORT,
    SECONDS,
    STRING,
    STRING_MAP,
    STRINGS,
    Key,
    Shape,
    enum,
    integer,
    table,
    tables,
)

SERVERS = "mcp_servers"

APPROVAL_MODE = enum("auto", "prompt", "writes", "approve")
_AUTH_METHOD = enum("client_secret_basic", "client_secret_post")
_VARIABLE = Shape(
    "variable",
    "a variable's name or `{ name, source }`",
    keys={
        "name": Key(STRING, "The variable to forward."),
        "source": Key(enum("local", "remote"), "Which machine's variable to read.", "local"),
    },
    needs=("name",),
    closed=True,
)
_TOOL = table(
    {
        "approval_mode": Key(APPROVAL_MODE, "When Codex asks before it runs this tool."),
        "output_token_limit": Key(integer(1), "The most output of this tool that the model gets."),
    }
)
_OAUTH = table(
    {
        "client_id": Key(STRING, "A client that is already registered with the server."),
        "client_secret": Key(STRING, "That client's secret. Needs `client_id`."),
        "callback_url": Key(STRING, "The address to which the browser returns after a login."),
        "callback_port": Key(PORT, "The local port on which Codex waits for the browser."),
        "authorization_server_issuer": Key(STRING, 'The issuer, for `auth = "ema_auth"`.'),
        "token_endpoint_auth_method": Key(_AUTH_METHOD, "How `ema_auth` sends the secret."),
    }
)


def _stdio(shape: Shape, description: str) -> Key:
    return Key(shape, description, transport="stdio")


def _http(shape: Shape, description: str, default: str | None = None) -> Key:
    return Key(shape, description, default, transport="streamable_http")


SERVER_KEYS: dict[str, Key] = {
    "command": _stdio(STRING, "The program to start. No shell runs, and nothing is expanded."),
    "args": _stdio(STRINGS, "The program's arguments, passed as written."),
    "env": _stdio(STRING_MAP, "Variables to set for the program, with literal values."),
    "env_vars": _stdio(
        Shape("list", "a list of variable names", _VARIABLE),
        "Variables to forward from Codex's own environment.",
    ),
    "cwd": _stdio(STRING, "The program's folder. A relative one starts where Codex started."),
    "url": _http(STRING, "The server's streamable HTTP address."),
    "bearer_token_env_var": _http(STRING, "The name of the variable that holds the token."),
    "http_headers": _http(STRING_MAP, "Headers to send, with literal values."),
    "env_http_headers": _http(STRING_MAP, "Headers to send, each with the name of its variable."),
    "http_headers_helper": _http(STRING, "A shell command that prints headers as JSON."),
    "http_headers_helper_env_vars": _http(STRINGS, "Variables to forward to the header helper."),
    "auth": _http(enum("oauth", "chatgpt", "ema_auth"), "How Codex logs in.", "oauth"),
    "oauth": _http(_OAUTH, "The OAuth client and callback to use for a login."),
    "oauth_resource": _http(STRING, "The resource to name in a login."),
    "scopes": Key(STRINGS, "The OAuth scopes to ask for in a login."),
    "enabled": Key(BOOLEAN, "Whether Codex starts this server.", True),
    "required": Key(BOOLEAN, "Whether Codex refuses to start when this server fails.", False),
    "startup_timeout_sec": Key(
        SECONDS,
        "How long the handshake, and then the tool list, may take.",
        DEFAULT_STARTUP_SECONDS,
    ),
    "tool_timeout_sec": Key(SECONDS, "How long one tool call may take.", DEFAULT_TOOL_SECONDS),
    "enabled_tools": Key(STRINGS, "If set, the only tools that the model gets."),
    "disabled_tools": Key(STRINGS, "Tools that the model never gets, even if allowed."),
    "default_tools_approval_mode": Key(APPROVAL_MODE, "When Codex asks before a call.", "auto"),
    "tools": Key(tables(_TOOL), "Settings for single tools, by name."),
    "startup_readiness": Key(
        enum("connection", "catalog"),
        "Whether a cached tool list counts as ready, or only a connection.",
        "connection",
    ),
    "supports_parallel_tool_calls": Key(BOOLEAN, "Whether calls may run side by side.", False),
    "tool_input_schema_max_bytes": Key(integer(1), "The size budget of one input schema.", 5000),
    "omit_tools_from": Key(
        Shape("list", "a list of strings", enum("code_mode", "deferred", "direct")),
        "The ways of offering tools to the model that leave this server out.",
    ),
    "environment_id": Key(STRING, "The execution environment that runs this server.", "local"),
    "startup_timeout_ms": Key(
        integer(0), "The old form of `startup_timeout_sec`, which beats it.", retired=True
    ),
    "name": Key(STRING, "An old display name with no effect.", retired=True),
    "bearer_token": Key(STRING, "Always refused: use `bearer_token_env_var`.", retired=True),
}
SERVER = table(SERVER_KEYS)

TOOL_KEYS = ("enabled_tools", "disabled_tools", "default_tools_approval_mode", "tools")
# What changes how a running server is used, but not what is started.
SWITCH_KEYS = ("enabled", *TOOL_KEYS)

PLUGIN_SERVER = table(
    {"enabled": SERVER_KEYS["enabled"], "ema_auth": Key(ANY, "The enterprise-managed login.")}
    | {name: SERVER_KEYS[name] for name in TOOL_KEYS}
)
_PLUGIN = table(
    {
        "enabled": Key(BOOLEAN, "Whether Codex loads this plugin and its servers.", True),
        "release_id": Key(STRING, "The release that was installed."),
        SERVERS: Key(tables(PLUGIN_SERVER), "Switches for the plugin's MCP servers."),
    }
)
_TRUST_LEVEL = Key(enum("trusted", "untrusted"), "Whether Codex reads the project's config.")
PROJECT = Shape("table", "a table", keys={"trust_level": _TRUST_LEVEL}, bounds=(1, 1))
_IDENTITY_PROVIDER = table(
    {
        "issuer": Key(STRING),
        "client_id": Key(STRING),
        "client_secret": Key(STRING),
        "token_endpoint_auth_method": Key(_AUTH_METHOD),
    },
    needs=("issuer", "client_id"),
    closed=True,
)


def _all(shape: Shape, names: str) -> dict[str, Shape]:
    return dict.fromkeys(names.split(), shape)


# A wrong type in any of these stops every server too. What their tables hold is not checked.
OTHER_SETTINGS: dict[str, Shape] = {
    **_all(
        Shape("map", "a table", ANY),
        """agents analytics apps audio auto_review browser_use cloud code_mode computer_use desktop
        features feedback ghost_snapshot goals history hooks memories model_providers notice
        orchestrator otel permissions realtime responses responses_api_metadata rollout_trace
        sandbox_workspace_write shell_environment_policy skills tool_suggest tools tui windows""",
    ),
    **_all(tables(Shape("map", "a table", ANY)), "marketplaces profiles"),
    **_all(
        BOOLEAN,
        """allow_login_shell allow_symlinked_codex_home check_for_update_on_startup daybreak
        disable_paste_burst experimental_use_unified_exec_tool hide_agent_reasoning
        include_apps_instructions include_collaboration_mode_instructions
        include_environment_context include_environment_context_time
        include_permissions_instructions show_raw_agent_reasoning
        suppress_unstable_features_warning""",
    ),
    **_all(
        Shape("integer", "a whole number", bounds=(-(2**63), 2**63)),
        "model_auto_compact_token_limit model_context_window",
    ),
    **_all(
        integer(0),
        """background_terminal_max_timeout model_post_turn_compact_threshold_percent
        project_doc_max_bytes thread_unload_delay_secs tool_output_token_limit""",
    ),
    **_all(
        STRING,
        """chatgpt_base_url compact_prompt default_permissions developer_instructions
        experimental_compact_prompt_file experimental_realtime_start_instructions
        experimental_realtime_webrtc_call_base_url experimental_realtime_ws_backend_prompt
        experimental_realtime_ws_base_url experimental_realtime_ws_model
        experimental_realtime_ws_startup_context instructions js_repl_node_path log_dir model
        model_catalog_json model_instructions_file model_provider model_reasoning_effort
        openai_base_url oss_provider plan_mode_reasoning_effort review_model service_tier
        sqlite_home web_search""",
    ),
    **_all(STRINGS, "js_repl_node_module_dirs notify project_doc_fallback_filenames"),
    **_all(
        ANY,
        """approval_policy experimental_thread_store experimental_thread_store_endpoint
        forced_chatgpt_workspace_id profile""",
    ),
    "approvals_reviewer": enum("user", "auto_review", "guardian_subagent"),
    "cli_auth_credentials_store": enum("file", "keyring", "auto", "ephemeral"),
    "file_opener": enum("vscode", "vscode-insiders", "windsurf", "cursor", "none"),
    "forced_login_method": enum("chatgpt", "api"),
    "model_auto_compact_token_limit_scope": enum("total", "body_after_prefix"),
    "model_reasoning_summary": enum("auto", "concise", "detailed", "none"),
    "model_verbosity": enum("low", "medium", "high"),
    "personality": enum("none", "friendly", "pragmatic"),
}

TOP_LEVEL_KEYS: dict[str, Key] = dict.fromkeys(OTHER_SETTINGS, Key(ANY)) | {
    SERVERS: Key(tables(SERVER), "The MCP servers, by name."),
    "plugins": Key(tables(_PLUGIN), "Installed plugins, as `PLUGIN@MARKETPLACE`."),
    "projects": Key(tables(PROJECT), "Trust, by a project's absolute path."),
    "project_root_markers": Key(STRINGS, "The names that mark a project's root.", [".git"]),
    "sandbox_mode": Key(
        enum("read-only", "workspace-write", "danger-full-access"),
        "What the model's shell commands may change.",
    ),
    "mcp_oauth_credentials_store": Key(
        enum("auto", "file", "keyring", "disabled"), "Where Codex keeps MCP logins.", "auto"
    ),
    "mcp_oauth_callback_port": Key(PORT, "The local port on which logins wait for the browser."),
    "mcp_oauth_callback_url": Key(STRING, "The address to which the browser returns."),
    "mcp_optional_startup_grace_ms": Key(
        integer(0), "How long a turn waits for an optional server that is starting.", 1000
    ),
    "apps_mcp_product_sku": Key(STRING, "The product that the built-in apps server is told of."),
    "mcp_enterprise_managed_auth": Key(
        table({"idp": Key(_IDENTITY_PROVIDER)}, needs=("idp",)),
        'The identity provider for servers with `auth = "ema_auth"`.',
    ),
}
CONFIG = table(TOP_LEVEL_KEYS)

# Codex drops these from a project file.
NOT_FOR_PROJECTS = frozenset(
    """apps_mcp_product_sku chatgpt_base_url experimental_realtime_webrtc_call_base_url
    experimental_realtime_ws_base_url model_provider model_providers notify openai_base_url otel
    profile profiles responses_api_metadata""".split()
)
