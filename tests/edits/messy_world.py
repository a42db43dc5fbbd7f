"""Random messy configs in several folders and a profile, and the real Codex's view of each."""

import json
import re

from tests.support.daemon import OFFLINE_CONFIG
from tests.support.spellings import Speller

NAMES = ["db", "gh", "web", "Sales Tools", "sales_tools"]
URL = "http://127.0.0.1:9/mcp"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
USER, PROFILE = "home/config.toml", "home/work.config.toml"
FOLDERS = ["project", "project/api", "other", "other/deep/er", "stranger"]
PROJECT_FILES = [f"{folder}/.codex/config.toml" for folder in FOLDERS]
FILES = [USER, PROFILE, *PROJECT_FILES, "home/.env"]
# A folder and a profile. `bin` is in no project.
PLACES = [(folder, None) for folder in ("bin", *FOLDERS)] + [("bin", "work"), ("project", "work")]

_SWITCHES = [
    {"enabled": False},
    {"enabled": True},
    {"disabled_tools": ["drop"]},
    {"enabled_tools": ["read", "drop"]},
    {"tool_timeout_sec": 5},
]
_HARMLESS = [
    {"disabled": True},
    {"timeout": 5000},
    {"timeoutMs": 90000},
    {"allowedTools": ["read"]},
    {"startupTimeoutSec": 9},
    {"description": "words"},
    {"autoApprove": ["read"]},
    {"tools": {"drop": {"enabled": False}}},
    {"sandbox_mode": "bogus"},
    {"web_search": "bogus"},
    {"model_provider": "nobody"},
    {"enabeld": "no"},
]
_OF_STDIO = [
    {"env": {"MODE": "ro"}},
    {"env": {"API_KEY": TOKEN}},
    {"env": {"KEY": "${KEY}"}},
    {"env": {"tool_timeout_sec": "5"}},
    {"type": "stdio"},
    {"cwd": "~/nowhere"},
    {"environment": {"PORT": 80}},
]
_OF_HTTP = [
    {"headers": {"X-Team": "blue"}},
    {"http_headers": {"Authorization": "Bearer ${TOKEN}"}},
    {"bearer_token_env_var": "$TOKEN"},
    {"type": "http"},
]
_FATAL = [{"enabled": "false"}, {"args": "-y pkg"}, {"env": {"PORT": 80}}, {"bearer_token": TOKEN}]
_TOP_LEVEL = [{"sandbox": True}, {"model_supports_reasoning_summaries": True}, {"modell": "m"}]


class MessyWorld:
    """`stranger` is not trusted. Most places load, since only those can be broken."""

    def __init__(self, box, rng, codex):
        self.box, self.rng, self.codex, self.speller = box, rng, codex, Speller(rng)
        self._views = {}
        for folder in FOLDERS:
            (box.root / folder).mkdir(parents=True, exist_ok=True)
        for root in ("other", "stranger"):
            box.write(f"{root}/.git/HEAD", "ref: refs/heads/main\n")
        box.install("npx", "node")
        self.defined = {name: self._definition() for name in rng.sample(NAMES, rng.randint(2, 3))}
        trust = {str(box.root / root): {"trust_level": "trusted"} for root in ("project", "other")}
        servers = {name: self._messy(entry) for name, entry in self.defined.items()}
        self._write(USER, {"projects": trust, "mcp_servers": servers})
        self._write(PROFILE, {"mcp_servers": self._entries()})
        for file in PROJECT_FILES:
            if rng.random() < 0.75:
                self._write(file, {"mcp_servers": self._entries()})

    def texts(self):
        """None stands for no file, and a missing `.codex` is left out."""
        paths = {file: self.box.root / file for file in FILES}
        return {
            file: self.box.read(file) if path.exists() else None
            for file, path in paths.items()
            if path.parent.exists()
        }

    def views(self):
        """For each place, its servers as Codex resolves them, or None if it refuses."""
        texts, views = self.texts(), {}
        for folder, profile in PLACES:
            above = [f for f in PROJECT_FILES if folder.startswith(f.partition("/.codex")[0])]
            key = folder, profile, *map(texts.get, [USER, profile and PROFILE, *above])
            if key not in self._views:
                ask = self._listed if profile else self._read
                self._views[key] = ask(self.box.root / folder)
            views[folder, profile] = self._views[key]
        return views

    def lost_comments(self, before, after):
        """The key path that each lost comment stood at."""
        old, new = (
            {(file, c) for file, text in texts.items() for c in re.findall(r"#<\d+>", text or "")}
            for texts in (before, after)
        )
        return [self.speller.owners[comment] for _, comment in old - new]

    def _read(self, folder):
        response = self.codex.respond("config/read", {"cwd": str(folder)})
        if "error" in response:
            return None
        servers = response["result"]["config"].get("mcp_servers") or {}
        return {name: {"enabled": True} | entry for name, entry in servers.items()}

    def _listed(self, folder):
        """An app server takes no profile."""
        done = self.box.codex("--profile", "work", "mcp", "list", "--json", cwd=folder)
        if done.returncode:
            return None
        kept = ("enabled", "startup_timeout_sec", "tool_timeout_sec")
        rows = json.loads(done.stdout)
        return {row["name"]: row["transport"] | {key: row[key] for key in kept} for row in rows}

    def _definition(self):
        if self.rng.random() < 0.25:
            return {"url": URL}
        return {"command": self.rng.choice(["npx", "node"]), "args": [f"p{self.rng.randrange(99)}"]}

    def _messy(self, entry):
        own = _OF_HTTP if "url" in entry else _OF_STDIO if "command" in entry else _SWITCHES
        for choices, chance in ((_SWITCHES, 0.5), (_HARMLESS, 0.4), (own, 0.4), (_FATAL, 0.03)):
            entry = entry | self.rng.choice(choices) if self.rng.random() < chance else entry
        return entry

    def _entries(self):
        entries = {}
        for name in self.rng.sample(NAMES, self.rng.randint(1, 2)):
            base = self.defined.get(name)
            kind = self.rng.choice(["stub", "repeat", "copy", "own"]) if base else "own"
            if kind == "own":
                entry = self._definition()
                # A clash of transports is rare, as it stops Codex.
                is_clash = base and ("url" in base) != ("url" in entry) and self.rng.random() < 0.9
                entry = base if is_clash else entry
            elif kind == "copy":
                entry = base
            else:
                repeated = {k: v for k, v in base.items() if k != "args" and kind == "repeat"}
                entry = repeated | self.rng.choice(_SWITCHES)
            entries[name] = self._messy(entry)
        return entries

    def _write(self, file, values):
        rng = self.rng
        values |= rng.choice(_TOP_LEVEL) if rng.random() < 0.25 else {}
        if rng.random() < 0.15:
            foreign = rng.choice([self._definition(), {"enabled": False}])
            values["mcpServers"] = {rng.choice(NAMES): self._messy(foreign)}
        text = self.speller.document(values)
        if file == USER:
            bom = "\ufeff" * text.startswith("\ufeff")
            text = bom + OFFLINE_CONFIG + text.removeprefix(bom)
        elif rng.random() < 0.06:
            text += "\n[mcp_servers.curly]\ncommand = “npx”\n"
        self.box.write(file, text)
