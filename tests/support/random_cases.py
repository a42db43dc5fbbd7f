"""Seeded layered configs, in the format of the recorded cases. About half of them load."""

import json
import os
import random

from codex_mcp_ls.system import WINDOWS

# Nothing listens on the discard port, and `codex mcp list` does contact HTTP servers.
URLS = ["http://127.0.0.1:9/mcp", "http://127.0.0.1:9/other"]
MODES = ["auto", "prompt", "writes", "approve"]
TOOL_LISTS = [[], ["x"], ["x", "y"], ["y", "y"]]
NAMES = ["a", "b", "c", "web", "web.two", "A", "sp ace"]
PLUGINS = ["kit@shop", "box@shop", "kit@alt", "a.b@shop"]
SCHEMAS = "https://agent-plugins.org/schemas/1.0.0"

STDIO = {
    "args": [[], ["v1"], ["v1", "--x"]],
    "env": [{}, {"A": "1"}, {"B": "2", "A": "3"}],
    "env_vars": [[], ["A"], [{"name": "A"}], ["B", {"name": "A", "source": "remote"}]],
    "cwd": ["/", "rel", "", "~/x", "../up"],
}
HTTP = {
    "bearer_token_env_var": ["TOKEN", ""],
    "http_headers": [{}, {"X": "1"}, {"Y": "2"}],
    "env_http_headers": [{}, {"X": "VAR"}],
    "http_headers_helper": ["/bin/false", "false"],
    "auth": ["oauth", "chatgpt"],
    "oauth": [{}, {"client_id": "id"}, {"callback_port": 0, "callback_url": URLS[0]}],
    "oauth_resource": ["resource"],
}
SWITCHES = {
    "enabled": [True, False],
    "enabled_tools": TOOL_LISTS,
    "disabled_tools": TOOL_LISTS,
    "default_tools_approval_mode": MODES,
    "tools": [{}, {"x": {"approval_mode": "prompt"}}, {"y": {"output_token_limit": 5}}],
}
BOTH = SWITCHES | {
    "required": [True, False],
    "startup_timeout_sec": [0, 5, 2.5],
    "startup_timeout_ms": [0, 1500],
    "tool_timeout_sec": [0, 7, 0.25],
    "supports_parallel_tool_calls": [True, False],
    "omit_tools_from": [[], ["direct", "code_mode"]],
    "environment_id": ["local", "local", "far"],
    "scopes": [[], ["read"]],
    "name": ["old"],
}
# Older versions of Codex lack these, or check them differently.
RECENT_HTTP = {
    "http_headers_helper_env_vars": [[], [], ["A"], ["A=B"], [""]],
    "auth": ["oauth", "chatgpt", "ema_auth"],
    "oauth": [
        *HTTP["oauth"],
        {"client_id": "id", "client_secret": "s"},
        {"client_secret": "s"},
        {"authorization_server_issuer": URLS[0]},
        {
            "client_id": "i",
            "client_secret": "s",
            "token_endpoint_auth_method": "client_secret_post",
        },
    ],
}
RECENT_BOTH = {
    "startup_readiness": ["connection", "catalog"],
    "tool_input_schema_max_bytes": [1, 9000],
    "unheard_of": [1, {"a": []}],
}
TOP_LEVEL = {
    "mcp_oauth_credentials_store": ["auto", "file"],
    "mcp_oauth_callback_port": [0, 65535],
    "mcp_oauth_callback_url": [URLS[0]],
    "mcp_optional_startup_grace_ms": [0, 10],
    "apps_mcp_product_sku": ["sku"],
    "project_root_markers": [[], [".git"], ["mark"], ["mark", ".git"], [".codex"]],
    "features": [{"plugins": False}, {"plugins": True}],
}
ODD = [
    *(True, False, 0, 1, -1, 65536, 2**63 - 1, 1.5, 2.0, -0.5, 1e30, "", " ", "word", "approve"),
    *([], [1], ["word"], ["approve"], [[]], [{}], ["approve", 3], [True], [["word"]]),
    *({}, {"word": 1}, {"word": "word"}, {"approve": {}}, {"name": "A"}, {"word": {}}),
]
# We leave what these may hold to Codex.
UNCHECKED = ("features", "allow_managed_hooks_only")


def seeds(default):
    return range(int(os.environ.get("FUZZ_CASES", min(default, 12) if WINDOWS else default)))


def random_case(seed, recent=True, administered=False):
    """`administered` adds the files of `/etc/codex`, which Codex reads from nowhere else."""
    return _Maker(random.Random(seed), recent, administered).case()


def inline(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return json.dumps(value)


def as_toml(values):
    return "".join(f"{json.dumps(key)} = {inline(value)}\n" for key, value in values.items())


class _Maker:
    def __init__(self, rng, recent, administered):
        self.rng, self.pick, self.recent, self.administered = rng, rng.choice, recent, administered
        self.http = HTTP | (RECENT_HTTP if recent else {})
        self.both = BOTH | (RECENT_BOTH if recent else {})
        self.files, self.links = {}, {}
        self.names = rng.sample(NAMES, 3)
        self.plugins = rng.sample(PLUGINS, self.pick([0, 0, 1, 2]))
        self.defined = set()

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, choices, most):
        keys = self.rng.sample(list(choices), self.rng.randint(0, most))
        return {key: json.loads(json.dumps(self.pick(choices[key]))) for key in keys}

    def case(self):
        cwd, folders = self.project()
        case = {"files": self.files, "symlinks": self.links, "cwd": cwd}
        layers = {}
        if self.administered and self.chance(0.4):
            layers["etc/config.toml"] = self.layer(folders)
        layers["home/config.toml"] = self.layer(folders, trusts=0.9)
        if self.chance(0.25):
            case["profile"] = "work"
            layers["home/work.config.toml"] = self.layer(folders)
        for folder in folders:
            if self.chance(0.45):
                layers[f"{folder}/.codex/config.toml"] = self.layer(folders)
        if self.chance(0.25):
            layers["flags"] = self.layer(folders)
        if self.administered and self.chance(0.3):
            layers["etc/managed_config.toml"] = self.layer(folders)
        if self.administered and self.chance(0.6):
            layers["etc/requirements.toml"] = self.requirements()
        if self.chance(0.45):
            self.spoil(self.pick(list(layers.values())))
        case["overrides"] = list(self.flags(layers.pop("flags", {}), ()))
        self.files |= {path: as_toml(values) for path, values in layers.items()}
        for plugin in self.plugins:
            self.plugin(*plugin.split("@"))
        return case

    def project(self):
        folders = ["top", "top/repo", "top/repo/sub", "top/repo/sub/deep"]
        head = "ref: refs/heads/main\n"
        kind = self.pick(["git", "git", "git", "none", "bare folder", "file", "worktree"])
        if kind == "git":
            self.files["top/repo/.git/HEAD"] = head
        elif kind == "bare folder":
            self.files["top/repo/.git/config"] = ""
        elif kind == "file":
            self.files["top/repo/.git"] = "gitdir: ../../main/.git/modules/repo\n"
        elif kind == "worktree":
            inner = "main/.git/worktrees/repo"
            self.files["main/.git/HEAD"] = self.files[f"{inner}/HEAD"] = head
            self.files["top/repo/.git"] = f"gitdir: {self.pick(['{root}', '../..'])}/{inner}\n"
            back = ["{root}/top/repo/.git"] * 4 + ["../../../../top/repo/.git", "{root}/else/.git"]
            for name, texts in (("gitdir", back), ("commondir", ["../..", "{root}/main/.git"])):
                if self.chance(0.9):
                    self.files[f"{inner}/{name}"] = self.pick(texts) + "\n"
        if self.chance(0.15):
            self.files[f"{self.pick(folders[::2])}/.git/HEAD"] = head
        if self.chance(0.3):
            self.files[f"{self.pick(folders)}/mark"] = ""
        cwd = self.pick(folders[1:])
        if self.chance(0.1):
            self.files["top/README"], self.links["link"] = "", "{root}/top"
            cwd = cwd.replace("top", "link")
        return cwd, folders

    def layer(self, folders, trusts=0.15):
        values = self.some(TOP_LEVEL, self.pick([0, 1, 2]))
        if self.chance(trusts):
            places = [*folders, "top/repo", "top/repo", "main", "main", "link/repo", "top/repo/"]
            levels = [*[{"trust_level": "trusted"}] * 5, {"trust_level": "untrusted"}, {}]
            values["projects"] = {
                f"{{root}}/{place}": dict(self.pick(levels)) for place in self.rng.sample(places, 3)
            }
        for name in self.rng.sample(self.names, self.pick([0, 1, 1, 2])):
            is_stub = self.chance(0.4 if name in self.defined else 0.02)
            values.setdefault("mcp_servers", {})[name] = self.server(name, is_stub)
            self.defined.add(name)
        for plugin in self.plugins:
            if self.chance(max(trusts, 0.3)):
                table = self.some({"enabled": [True, True, True, False]}, 1)
                if self.chance(0.5):
                    table["mcp_servers"] = {self.pick(NAMES): self.some(SWITCHES, 4)}
                values.setdefault("plugins", {})[plugin] = table
        return values

    def server(self, name, is_stub=False):
        is_http = name.startswith("web") != self.chance(0.02)
        transport = {"url": self.pick(URLS)} if is_http else {"command": self.pick(["run", "go"])}
        entry = self.some(self.http if is_http else STDIO, 3) | self.some(self.both, 3)
        if entry.get("http_headers_helper_env_vars"):
            entry["http_headers_helper"] = "/bin/false"
        if self.chance(0.03):
            entry |= self.some(STDIO | self.http | {"bearer_token": ["t"]}, 1)
        return ({} if is_stub else transport) | entry | self.some({"enabled": [True, False]}, 1)

    def spoil(self, values, odd=ODD):
        """Put a value of a random type in one place."""
        places, pending = [], [values]
        while pending:
            holder = pending.pop()
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                places += [] if key in UNCHECKED else [(holder, key)]
                if isinstance(holder[key], dict | list):
                    pending.append(holder[key])
        if places:
            holder, key = self.pick(places)
            holder[key] = json.loads(json.dumps(self.pick(odd)))

    def flags(self, value, path):
        is_table = isinstance(value, dict) and not any("." in key for key in value)
        if not path or (is_table and value and self.chance(0.8)):
            for key, item in value.items():
                yield from self.flags(item, (*path, key))
        else:
            is_bare = isinstance(value, str) and self.chance(0.5)
            yield f"{'.'.join(path)}={value if is_bare else inline(value)}"

    def requirements(self):
        def matcher(*values):
            kind = self.pick(["exact", "prefix", "regex"])
            return {"match": kind, "expression" if kind == "regex" else "value": self.pick(values)}

        def allowed():
            args = [matcher("v1", "v", r"v\d", ".*", "-+x") for _ in range(self.pick([0, 1, 2]))]
            identities = [
                *({"command": command} for command in ("run", "run", "go")),
                {"command": {"executable": "run", "args": args}},
                {"command": "run", "url": URLS[0]},
                {"url": URLS[0]},
                {"url": matcher(URLS[0], "http://", "http.*r")},
            ]
            names = self.rng.sample(self.names, self.pick([0, 1, 2, 3, 3]))
            return {"mcp_servers": {name: {"identity": self.pick(identities)} for name in names}}

        values = allowed() if self.chance(0.6) else {}
        if self.chance(0.4):
            values["plugins"] = {p: allowed() if self.chance(0.8) else {} for p in self.plugins}
        others = {
            "features": [{"plugins": False}, {"plugins": True}, {}],
            "marketplaces": [{"restrict_to_allowed_sources": b} for b in (True, False)],
            "allow_managed_hooks_only": [False],
            "unheard_of": [1],
        }
        return values | self.some(others, 1)

    def plugin(self, name, marketplace):
        versions = ["local", "1.9.0", "1.10.0", "1.10.0-rc.1", "1.10.0+7", "2.0.0"]
        # Three versions of mixed kinds have no order, so Codex's pick would depend on the disk.
        versions = self.pick([versions, versions, ["1.9", "1.10", "abc"]])
        for version in self.rng.sample(versions, self.pick([1, 1, 2])):
            is_portable = self.chance(0.35)
            files = self.portable(name) if is_portable else self.classic(name)
            if self.chance(0.4):
                self.spoil(self.pick(list(files.values())), [*ODD, None, None, None])
            root = f"home/plugins/cache/{marketplace}/{name}/{version}"
            self.files |= {f"{root}/{path}": json.dumps(value) for path, value in files.items()}

    def classic(self, plugin):
        def servers():
            entries = {name: self.server(name) for name in self.rng.sample(NAMES, 2)}
            extras = {
                "type": ["stdio", "http", "sse"],
                "headers": [{"X": "1"}],
                "cwd": [".", "./x", "${PLUGIN_ROOT}"],
                "oauth": [{"clientId": "id"}, {"callbackPort": 1}],
            }
            for entry in entries.values():
                entry |= self.some(extras, self.pick([0, 1]))
                if not self.recent:
                    entry.pop("enabled", None)  # Any policy used to turn such a server on.
            return {"mcpServers": entries} if self.chance(0.6) else entries

        extras = {
            "mcpServers": ["./own.json", "./own.json", "own.json", "./../own.json", servers()],
            "version": ["1.0.0"],
            "description": ["words"],
            "keywords": [["word"]],
            "skills": ["./skills"],
            "interface": [{"displayName": "Kit"}],
        }
        folder = self.pick([".codex-plugin", ".codex-plugin", ".claude-plugin", ".cursor-plugin"])
        manifest = {"name": plugin} | self.some(extras, 3)
        return {f"{folder}/plugin.json": manifest, ".mcp.json": servers(), "own.json": servers()}

    def portable(self, plugin):
        def entry(name):
            if name.startswith("web"):
                headers = [{}, {"X": "1"}, {"Authorization": "t"}, {"a b": "1"}, {"X": "a\nb"}]
                kind = self.pick(["streamable-http"] * 5 + ["sse", "http"])
                return {"type": kind, "url": self.pick(URLS)} | self.some({"headers": headers}, 1)
            extras = {
                "args": [["${PLUGIN_ROOT}/x", "${PLUGIN_DATA}", "${OTHER}"], []],
                "env": [{"A": "${PLUGIN_ROOT}"}, {"A": "1"}, {"PLUGIN_ROOT": "x"}],
                "cwd": ["./", "./x", "${PLUGIN_DATA}/x", "${PLUGIN_ROOT}", "./../x", "x", "."],
            }
            command = self.pick(["run"] * 4 + ["./run", "./x/../run", "/bin/run", "../run", "a b"])
            odd = {"enabled": False} if self.chance(0.05) else {}
            return {"type": "stdio", "command": command} | self.some(extras, 2) | odd

        extras = {
            "version": ["1.0.0"],
            "description": ["words"],
            "keywords": [["word"]],
            "author": [{"name": "A"}],
            "license": ["MIT"],
            "unheard_of": [1],
        }
        entries = {name: entry(name) for name in self.rng.sample(NAMES, 3)}
        manifest = {"$schema": f"{SCHEMAS}/plugin.schema.json", "name": plugin}
        return (self.classic(plugin) if self.chance(0.3) else {}) | {
            "plugin.json": manifest | self.some(extras, 2),
            "mcp.json": {"$schema": f"{SCHEMAS}/mcp.schema.json", "mcpServers": entries},
        }
