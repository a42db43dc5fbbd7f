import tomllib

import pytest

from codex_mcp_ls.codex import disk_cache
from codex_mcp_ls.codex.binary.unknown_keys import UNLISTED_FEATURES
from codex_mcp_ls.codex.binary.verdict import ask_codex
from codex_mcp_ls.config.keys import CONFIG
from tests.support.mcp_http import HttpFixture
from tests.support.sandbox import CODEX


def verdict(text, binary=CODEX):
    return ask_codex(binary, tomllib.loads(text))


@pytest.fixture
def watched(box):
    """The real Codex, behind a script that keeps every config it is given and notes its home."""
    keep = f'cat config.toml >> {box.root}/seen; echo "$CODEX_HOME" >> {box.root}/homes'
    box.write("codex", f'#!/bin/sh\n{keep}\nexec {CODEX} "$@"\n').chmod(0o755)
    return str(box.root / "codex")


@pytest.mark.parametrize(
    ("text", "path", "message"),
    [
        ('approval_policy = "untrusted"', "approval_policy", '"untrusted" is no longer supported'),
        ('sandbox_mode = "open"', "sandbox_mode", "unknown variant `open`, expected one of"),
        ('model_provider = "mine"', "model_provider", "Model provider not found"),
        ('profile = "work"', "profile", "no longer supported"),
        ('model_instructions_file = "a.md"\nprofile = "work"', "profile", "no longer"),
        ("model_instructions_file = 1", "model_instructions_file", "invalid type: integer"),
        ('mcp_oauth_credentials_store = "disk"', "mcp_oauth_credentials_store", "unknown variant"),
        ('tui.animations = "mine"', "tui/animations", "invalid type: string, expected"),
        ('mcp_servers."a.b" = {command = "x", args = "y"}', "mcp_servers/a.b/args", "a sequence"),
        ('mcp_servers.a = {command = "x", env = {N = 80}}', "mcp_servers/a/env/N", "integer, exp"),
        ('mcp_servers.a = {command = "x", enabled = "no"}', "mcp_servers/a/enabled", "boolean"),
        ("mcp_servers.a.enabled = false", "mcp_servers/a", "invalid transport"),
        ("mcp_servers = 1", "mcp_servers", "invalid type"),
    ],
)
def test_errors(box, text, path, message):
    box.write(box.config, text)
    assert not box.codex_loads()
    error = verdict(text).error
    assert error[0] == tuple(path.split("/"))
    assert message in error[1]


def test_a_healthy_config_with_files_and_secret_sounding_names():
    answer = verdict("""
        model_instructions_file = "prompts/base.md"
        experimental_compact_prompt_file = "~/compact.md"
        model_catalog_json = "models.json"
        model_provider = "token-proxy"
        cli_auth_credentials_store = "keyring"
        mcp_oauth_credentials_store = "auto"
        model_auto_compact_token_limit = 100000
        developer_instructions = "Tabs\\t, \\"quotes\\", \\u007f and \\U0001F600\\n"
        agents.reviewer = { description = "Reviews", config_file = "reviewer.toml" }
        [model_providers.token-proxy]
        name = "Proxy"
        base_url = "https://proxy.invalid/v1?key=1"
        wire_api = "responses"
        [mcp_servers.a]
        command = "x"
        env_vars = ["A", { name = "B", source = "local" }]
        tools.set.approval_mode = "approve"
        tools.get_token.approval_mode = "prompt"
        [mcp_servers.b]
        url = "https://b.invalid/mcp"
        auth = "oauth"
        bearer_token_env_var = "TOKEN"
        startup_timeout_sec = 2.5
    """)
    assert (answer.error, answer.unknown) == (None, frozenset())


def test_every_unknown_key_is_found_behind_errors():
    answer = verdict("""
        sandbox_mode = "open"
        approval_policy = "untrusted"
        model_catalog_json = "models.json"
        one = 1979-05-27
        two.three = [1, { a = inf }]
        features.rmcp_client = true
        skills.config = [{ path = "a", enabled = true }, { path = "b", enabled = true, x = 1 }]
        [mcp_servers]
        "a.b" = { command = "x", timeout = 1, tools.t.mode = "x" }
        same = { command = "y", timeout = 2, args = "wrong" }
        typo = { comand = "x", args = [] }
        clash = { url = "x", args = [], oauth.client = "x" }
    """)
    assert answer.error
    assert {"/".join(map(str, path)) for path in answer.unknown} == {
        "one",
        "two",
        "features/rmcp_client",
        "skills/config/1/x",
        "mcp_servers/a.b/timeout",
        "mcp_servers/a.b/tools/t/mode",
        "mcp_servers/same/timeout",
        "mcp_servers/typo/comand",
        "mcp_servers/clash/oauth/client",
    }


def test_no_secret_reaches_the_disk_or_the_message(box, watched):
    text = """
        notify = ["tell", "hush1"]
        chatgpt_base_url = "https://me:hush2@chat.invalid/?q=hush3"
        api_key = "hush4"
        shell_environment_policy.set.DB = "hush5"
        otel.exporter.otlp-http = { endpoint = "x", protocol = "json", headers.X = "hush6" }
        [model_providers.p]
        name = "p"
        experimental_bearer_token = "hush7"
        query_params.code = "hush8"
        [mcp_servers]
        a = { command = "x hush9", args = ["hush10"], env = { A = "hush11", PIN = 424242 } }
        b = { url = "https://b.invalid/hush12", http_headers.X = "hush13", bearer_token = "hush14" }
        c = { url = "x", oauth.client_secret = "hush15", bearer_token_env_var = "hush16" }
        d = { command = "x", env = "A=hush17", environment = { DB = "hush18" } }
    """
    answer = verdict(text, watched)
    stored = [file for file in (box.root / "cache").rglob("*") if file.is_file()]
    everything = repr(answer) + box.read("seen") + "".join(file.read_text() for file in stored)
    assert "experimental_bearer_token" in everything
    assert "hush" not in everything
    assert "424242" not in everything
    assert {file.stat().st_mode & 0o777 for file in stored} == {0o600}
    assert not any((box.root / home).exists() for home in box.read("homes").split())


def test_asking_runs_reaches_and_changes_nothing(box):
    touch = f'command = "touch", args = ["{box.home}/ran"]'
    with HttpFixture() as server:
        answer = verdict(f"""
            sqlite_home = "{box.home}/db"
            log_dir = "{box.home}/log"
            chatgpt_base_url = "{server.origin}"
            model_provider = "p"
            model_providers.p = {{ name = "p", base_url = "{server.origin}", auth = {{ {touch} }} }}
            otel.exporter.otlp-http = {{ endpoint = "{server.origin}", protocol = "json" }}
            mcp_servers.local = {{ {touch}, required = true }}
            mcp_servers.web = {{ url = "{server.url}", required = true }}
        """)
    assert (answer.error, answer.unknown) == (None, frozenset())
    assert (server.seen, list(box.home.iterdir())) == ([], [])


def test_everyday_edits_hit_the_cache_and_a_corrupt_one_is_a_miss(box, watched):
    first = verdict('mcp_servers.a = {command = "x", args = ["1"], typo = 1}', watched)
    runs = box.read("homes")
    edited = 'mcp_servers.a = {command = "y", args = ["2", "3"], enabled = false, typo = 1}'
    assert verdict(edited, watched) == first
    assert box.read("homes") == runs
    for file in (box.root / "cache/codex-mcp-ls/codex").iterdir():
        file.write_bytes(b'["\xff')
    assert verdict(edited, watched) == first
    assert box.read("homes") != runs


def test_the_cache_is_bounded(box, monkeypatch):
    monkeypatch.setattr(disk_cache, "MAX_ENTRIES", 3)
    for number in range(5):
        verdict(f"key{number} = 1")
    assert len(list((box.root / "cache/codex-mcp-ls/codex").iterdir())) == 3


def test_many_entries_take_few_runs(box, watched):
    servers = {
        f"s{n}": {"command": f"c{n}", "env": {f"V{n}": "v"}, "tool_timeout_sec": n + 1, "typo": 1}
        for n in range(2000)
    }
    projects = {f"/p/{n}": {"trust_level": "trusted"} for n in range(500)}
    projects["/p/250"] = {"trust_level": "yes"}
    answer = ask_codex(watched, {"mcp_servers": servers, "projects": projects})
    assert answer.unknown == {("mcp_servers", name, "typo") for name in servers}
    assert answer.error[0] == ("projects", "/p/250", "trust_level")
    assert len(box.read("homes").split()) < 10
    assert len(box.read("seen")) < 5000


@pytest.mark.parametrize(
    ("sound", "key"),
    [
        ('model = "m"', "k{n}"),
        ("mcp_servers.a.required = true", "mcp_servers.a.k{n}"),
        ("mcp_servers.a.tools.t1.approval_mode = 'auto'", "mcp_servers.a.tools.t{n}.k{n}"),
        ("", "mcp_servers.a.tools.t{n}.same"),
        ("projects.p1.trust_level = 'trusted'", "projects.p{n}.k{n}"),
        ("tui.animations = true\ntui.theme = 'dark'\ntui.notifications = true", "tui.k{n}"),
        ("model_providers.p.name = 'p'", "model_providers.p.k{n}"),
        ("profiles.p1.model = 'm'", "profiles.p{n}.k{n}"),
        ("features.plugins = false\nfeatures.web_search = true", "features.k{n}"),
    ],
)
def test_many_unknown_keys_take_few_runs(box, watched, sound, key):
    keys = {key.format(n=n) for n in range(100)}
    lines = ["mcp_servers.a.command = 'x'", sound, *(f"{key} = true" for key in keys)]
    answer = verdict("\n".join(lines), watched)
    assert (answer.error, {".".join(path) for path in answer.unknown}) == (None, keys)
    assert len(box.read("homes").split()) <= 8


def test_a_key_that_only_codex_knows_is_not_swept_up_with_unknown_ones(monkeypatch):
    monkeypatch.delitem(CONFIG.keys, "tui")
    unknown = {f"k{n}": 1 for n in range(10)}
    answer = ask_codex(CODEX, unknown | {"tui": {"animations": True, "typo": 1}})
    assert answer.unknown == {("tui", "typo"), *((key,) for key in unknown)}


@pytest.mark.parametrize("are_expected", [True, False])
def test_nor_is_a_feature_that_codex_does_not_list(monkeypatch, are_expected):
    features = dict.fromkeys(UNLISTED_FEATURES, True) | {"tool_registry": {}}
    if not are_expected:
        monkeypatch.setattr("codex_mcp_ls.codex.binary.unknown_keys.UNLISTED_FEATURES", frozenset())
        features = {"telepathy": True}
    unknown = {f"k{n}": True for n in range(6)}
    answer = ask_codex(CODEX, {"features": features | unknown})
    assert (answer.error, answer.unknown) == (None, {("features", key) for key in unknown})


@pytest.mark.parametrize("output", ["codex-cli 0.100.0", "something else"])
def test_no_verdict_from_an_old_codex_or_another_program(box, output):
    box.write("codex", f"#!/bin/sh\necho {output}\n").chmod(0o755)
    assert verdict("a = 1", str(box.root / "codex")) is None


@pytest.mark.parametrize(
    "text",
    [
        'profiles.a_file = "x"',
        'mcp_servers.a_file = "x"',
        'mcp_servers.a = {command = "x", tools.read_file = "approve"}',
    ],
)
def test_a_chosen_name_that_sounds_like_a_file_is_judged_too(box, text):
    box.write(box.config, text)
    assert not box.codex_loads()
    assert "invalid type" in verdict(text).error[1]
