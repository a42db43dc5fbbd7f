"""A whole file is shown with the same lines and none of its secrets."""

import pytest

from codex_mcp_ls.redact.toml_text import masked_env, masked_toml
from tests.redact.test_secrets import BROKEN, plant

A = "[mcp_servers.a]\n"
LEAKS = [
    A + 'env.KEY = """\nSECRET one\nSECRET two\\\n  SECRET"""\n',
    A + "env.KEY = '''SECRET\nSECRET'''\n",
    A + "env = { PIN = 12345, B = SECRET }\n",
    A + 'args = [\n  "--token", # why\n  "SECRET",\n]\n',
    A + 'args = ["--config", "{\\"apiKey\\":\\"SECRET\\"}"]\n',
    A + 'args = ["--token", "\\u0053ECRET"]\n',
    A + "args = [“--token”, “SECRET”]\n",
    A + 'args = ["--token" "SECRET"\n',
    A + 'env = ["A=SECRET"]\nenv_vars = ["B=SECRET"]\n',
    A + '# args = ["--token", "SECRET"]\n# env = { a = "SECRET" }\n',
    A + '# args = [\n#   "--password",\n#   "SECRET",\n# ]\n',
    '# [mcp_servers.a.env]\n# db = "SECRET"\n',
    '[mcp_servers.a.env]\nA = "1" # was ghp_SECRET1a2b3c4d5e6f\n## old = "SECRET"\n',
    '[mcp_servers.a.env]\nA: SECRET\nSECRET\nB = "x" SECRET\nC = "SECRET\n',
    '{"a": {\n  "env": {\n    "DB": "SECRET"\n  },\n  "args": ["--token",\n "SECRET"]\n}}\n',
    '# "env": {"DB": "SECRET"}\n# password: SECRET\n# see https://me:SECRET@h/x\n',
    '[model_providers.x]\nexperimental_bearer_token = "SECRET"\nquery_params.k = "SECRET"\n',
    '[shell_environment_policy]\nset = { A = "SECRET" }\n',
    A + 'env.TOKEN = "SECRET123"\n# it is SECRET123\n',
    "a = " + "[" * 200 + '\nb = "SECRET"\n',
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("text", LEAKS)
def test_no_secret_is_left_and_every_line_is(text, line_end):
    text = "\ufeff" + text.replace("\n", line_end)
    masked = masked_toml(text)
    assert "ECRET" not in masked
    assert "12345" not in masked
    assert masked.count(line_end) == masked.count("\n") == text.count("\n")


def test_every_planted_secret_is_masked(box):
    assert "SECRET" not in masked_toml(plant(box) + BROKEN)


def test_all_else_stays_as_it_is():
    text = """# It's the team's file.
model = "gpt-5.1-codex"
model_auto_compact_token_limit = 200000
[projects."/home/me/my-long-project-name"]
trust_level = "trusted"
[mcp_servers.auth] # codex-mcp-ls: ignore=unknown-key
command = 'C:\\tools\\npx.cmd'
args = ["-y", "@modelcontextprotocol/server-filesystem@2025.8.21", "--token", "${TOKEN}"]
env_vars = ["GITHUB_TOKEN", { name = "API_KEY", source = "local" }]
enabled = false
tools.get_token.approval_mode = "prompt"
[mcp_servers.env]
url = "https://api.githubcopilot.com/mcp/x/pull_requests/readonly"
bearer_token_env_var = "GITHUB_TOKEN"
env_http_headers = { Authorization = "AUTH" }
"""
    assert masked_toml(text) == text
    assert masked_toml(A + 'env.DB_PATH = "/x" # why\n') == A + 'env.DB_PATH = "<DB_PATH>" # why\n'


def test_an_env_file_shows_only_names_and_comments():
    text = "# It's mine\r\nexport A=SECRET\r\n\r\nB='SECRET\nSECRET=\n'\n#C=SECRET\nSECRET too\n"
    masked = "# It's mine\r\nexport A=<A>\r\n\r\nB=<B>\n<B>\n<B>\n#C=<C>\n<secret>\n"
    assert masked_env(text) == masked
