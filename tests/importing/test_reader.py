"""Each kind of text gives the entry that its author meant, or a reason why it gives none."""

import json
import random

import pytest

from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.importing.candidates import Provenance, UnreadableError
from codex_mcp_ls.importing.reader import read_text
from codex_mcp_ls.importing.translation import translate
from codex_mcp_ls.rules.imported_entries import mender
from codex_mcp_ls.rules.rule_inputs import Host
from tests.support.messages import contains_values

URL = "https://mcp.docs.example/mcp"
NPX, WEB = {"command": "npx", "args": ["-y", "docs-mcp"]}, {"url": URL}
ENV, HEADER = NPX | {"env": {"A": "1", "B": "x y"}}, WEB | {"http_headers": {"A": "b c"}}
JSON = json.dumps(NPX)


def read(box, text):
    here = Provenance(*[str(box.project)] * 3, box.env["HOME"])
    mend = mender(Host(box.context(), ""), Installed())
    return [translate(candidate, here, mend) for candidate in read_text(text, here).candidates]


LINES = [
    ("codex mcp add docs -- npx -y docs-mcp", NPX),
    ("codex mcp add docs npx -y docs-mcp", NPX),
    ("$ codex mcp add docs --env A=1 --env 'B=x y' -- npx -y docs-mcp  # note", ENV),
    (
        f"codex mcp add docs --url={URL} --bearer-token-env-var T",
        WEB | {"bearer_token_env_var": "T"},
    ),
    (f"codex mcp add docs --url {URL} --oauth-client-id c", WEB | {"oauth": {"client_id": "c"}}),
    ('claude mcp add docs \\\n  -e A=1 B="x y" \\\n  -- npx -y docs-mcp\n', ENV),
    ('claude mcp add docs \\   -e A=1 -e B="x y" \\   -- npx -y docs-mcp', ENV),
    ('PS C:\\x> claude mcp add docs `\r\n>> -e A=1 -e "B=x y" `\r\n>> "--" npx -y docs-mcp', ENV),
    ('C:\\x>claude.exe mcp add docs ^\n -e A=1 -e "B=x y" -- npx -y docs-mcp', ENV),
    ("claude mcp add --env A=1 --env B=x\\ y docs -- npx -y docs-mcp", ENV),
    ("claude mcp add docs npx -y docs-mcp -e A=1 -e “B=x y”", ENV),
    ("me@box:~/x$ claude mcp add --transport stdio docs -- npx -y docs-mcp", NPX),
    (f'claude mcp add -t http docs {URL} --header "A: b c"', HEADER),
    (
        f'claude mcp add -t http docs {URL} -H "Authorization: Bearer $env:my_token"',
        WEB | {"bearer_token_env_var": "my_token"},
    ),
    ("claude mcp add docs -e K=$K -- npx -y docs-mcp", NPX | {"env_vars": ["K"]}),
    (
        "claude mcp add docs -- docker run -e A=1 -s user x",
        {"command": "docker", "args": ["run", "-e", "A=1", "-s", "user", "x"]},
    ),
    (
        'claude mcp add docs -- C:\\bin\\x.exe "C:\\My Data\\"',
        {"command": "C:\\bin\\x.exe", "args": ["C:\\My Data\\"]},
    ),
    (
        r"claude mcp add docs -- py .\server.py C:\Users\me\docs\ D:\ --to=C:\app\(x)\#1 \\nas\a",
        {
            "command": "py",
            "args": r".\server.py C:\Users\me\docs\ D:\ --to=C:\app\(x)\#1 \\nas\a".split(),
        },
    ),
    (f"claude mcp add-json docs '{JSON}'", NPX),
    (f"claude mcp add-json docs '{json.dumps(NPX, indent=2)}' -s user", NPX),
    ("claude mcp add-json docs '" + JSON.replace('"', '\\"') + "'", NPX),
    *((f'claude mcp add-json docs "{JSON.replace(chr(34), q)}"', NPX) for q in ('\\"', '`"', '""')),
    (f"claude mcp add-json docs @'\n{JSON}\n'@", NPX),
    (f"gemini mcp add -t http --timeout 500 docs {URL}", WEB | {"tool_timeout_sec": 0.5}),
    (f"code --add-mcp '{json.dumps(NPX | {'name': 'docs'})}'", NPX),
    ("npm i -g x && claude mcp add docs -- npx -y docs-mcp", NPX),
    ("`claude mcp add docs -- npx -y docs-mcp`", NPX),
    ("Run:\n```bash\n# add it\nclaude mcp add docs -- npx -y docs-mcp\n```\nThat's all.", NPX),
    ("npx -y docs-mcp", NPX),
    ("claude mcp add docs <YOUR_URL> --transport http", {"url": "<YOUR_URL>"}),
    (f'Add this:\njson\n{{"docs": {JSON}}}\nThen restart.', NPX),
    ("claude mcp add docs -e 'PW=a:$BC' -- npx -y docs-mcp", NPX | {"env": {"PW": "a:$BC"}}),
    ("A=1 B='x y' npx -y docs-mcp", ENV),
    ("export A=1\nenv B='x y' npx -y docs-mcp", ENV),
    ('set A=1 && SET "B=x y" && npx -y docs-mcp', ENV),
    ("$env:A=1; $env:B = 'x y'\r\nnpx -y docs-mcp", ENV),
    ("cd /d /srv && npx -y docs-mcp", NPX | {"cwd": "/srv"}),
    ("cd /srv && npx -y docs-mcp", NPX | {"cwd": "/srv"}),
    (f"{URL}?a=1&b=2\n", {"url": f"{URL}?a=1&b=2"}),
    (f'{URL} --header "A: b c"', HEADER),
    ('# mine\n[mcp_servers.docs]\ncommand = "npx"\nargs = ["-y", "docs-mcp"]', NPX),
    ('command = "npx"\nargs = ["-y", "docs-mcp"]', NPX),
    (JSON, NPX),
    (JSON[1:-1] + ",", NPX),
    (f'"docs": {JSON},', NPX),
    (f'"docs": {JSON}\n  }}\n}}', NPX),
    (f'"mcpServers": {{"docs": {JSON}}}', NPX),
    (f'{{ ...other settings\n"mcpServers": {{\n...\n"docs": {JSON}, // ours\n…\n}}}}', NPX),
    (f'\ufeff```json title="x"\r\n// mcp.json\r\n{{"servers": {{"docs": {JSON}}}}}\r\n```', NPX),
    (f'```\nnpm i x\n```\n```\n{{"docs": {JSON}}}\n```\n```\ncodex mcp add docs -- y\n```', NPX),
    ("name: B\nschema: v1\nmcpServers:\n- name: docs\n  command: npx\n  args: [-y, docs-mcp]", NPX),
    ("  - name: docs\r\n    command: npx\r\n    args:\r\n      - -y\r\n      - docs-mcp", NPX),
    *(
        (f"docs:\n  cmd: npx\n  args:{words}", {"command": "npx", "args": ["@a/b@1", "c, @d"]})
        for words in (' [@a/b@1, "c, @d"]', "\n  - @a/b@1\n  - c, @d")
    ),
    (f"```yaml\nmcpServers:\n  ...\n  docs: # ours\n    url: {URL}\n```", WEB),
    (f"docs:\n  url: {URL}\n  requestOptions:\n    headers:\n      A: b c", HEADER),
    (
        "docs:\n  command: npx -y docs-mcp\n  env:\n    K: ${{ secrets.K }}",
        NPX | {"env_vars": ["K"]},
    ),
    (
        "docs:\n  command: x\n  args: [no, 1.10, 007, 80, true, 12:30]\n  env: {ON: off, P: 80}",
        {
            "command": "x",
            "args": ["no", "1.10", "007", "80", "true", "12:30"],
            "env": {"ON": "off", "P": "80"},
        },
    ),
    ("{“docs”: {“command”: “npx”, “args”: [“-y”, “docs-mcp”]}}", NPX),
]


def test_every_form_of_text(box):
    for text, entry in LINES:
        assert [(c.name, c.table) for c in read(box, text)] == [("docs", entry)], text


LOGIN = WEB | {"oauth": {"client_id": "c"}, "scopes": ["a", "b"]}
LOCAL = {"type": "local", "command": ["npx", "-y", "docs-mcp"]}


@pytest.mark.parametrize(
    ("wrapper", "written", "entry"),
    [
        ("mcpServers", WEB | {"headersHelper": "/bin/h"}, WEB | {"http_headers_helper": "/bin/h"}),
        ("mcpServers", WEB | {"type": "http", "oauth": {"clientId": "c", "scopes": "a b"}}, LOGIN),
        ("mcpServers", WEB | {"auth": {"CLIENT_ID": "c", "scopes": ["a", "b"]}}, LOGIN),
        ("mcpServers", {"httpUrl": URL, "url": "http://old/sse", "trust": False}, WEB),
        ("mcpServers", {"serverUrl": URL, "disabledTools": ["x"]}, WEB | {"disabled_tools": ["x"]}),
        ("mcpServers", {"transport": NPX | {"type": "stdio"}, "autoApprove": []}, NPX),
        (
            "mcpServers",
            WEB | {"type": "streamableHttp", "disabled": True},
            WEB | {"enabled": False},
        ),
        ("context_servers", NPX | {"source": "custom", "env": {}}, NPX),
        ("context_servers", {"command": {"path": "npx", "args": NPX["args"]}, "settings": {}}, NPX),
        ("mcp", LOCAL | {"environment": {"K": "{env:K}"}}, NPX | {"env_vars": ["K"]}),
        ("mcp", LOCAL | {"timeout": 9000}, NPX | {"startup_timeout_sec": 9}),
        ("mcp.servers", LOCAL | {"timeout": {"execution": 2000}}, NPX | {"tool_timeout_sec": 2}),
        (
            "extensions",
            {"name": "Docs", "cmd": "npx", "args": NPX["args"], "envs": {}, "env_keys": ["K"]},
            NPX | {"env_vars": ["K"]},
        ),
        (
            "extensions",
            {"type": "streamable_http", "uri": URL, "timeout": 3000, "available_tools": []},
            WEB | {"tool_timeout_sec": 3000},
        ),
        ("mcp", WEB | {"type": "remote", "oauth": False}, WEB),
    ],
)
def test_each_clients_words_carry_over_whole(box, wrapper, written, entry):
    [found] = read(box, json.dumps({wrapper: {"docs": written}}))
    assert (found.table, found.remarks) == (entry, ())


# Each text has the values that its error message must contain.
UNREADABLE = [
    (" \n", []),
    ("~", []),
    ("~/Documents", []),
    ("ws://x/y", ["http://"]),
    ("localhost:3000/mcp", ["http://"]),
    ("https://github.com/someone/docs-mcp", []),
    (f"{URL} extra", ["`--header`"]),
    (f"{URL} --what", ["`--what`"]),
    ("npm install -g docs-mcp", []),
    ("Run the following to install", []),
    ("claude mcp list", []),
    ("claude mcp add", ["`mcp add`"]),
    ("claude mcp add a -- x 'open", [1]),
    ("claude mcp add a -e T=$(gh auth token) -- x", ["$("]),
    ("x | tee log", []),
    ("Get it:\n  ask a friend\n  then run x", ["JSON"]),
    ("mcpServers:\n  a:\n    command: x\n   args: []", [4, "YAML"]),
    ("a: &a [x]\nb: &b [*a, *a]\nc: [*b, *b]\ncommand: x", [1]),
    ("command: x\nargs: [%secret]", [2, "YAML", "found character that cannot"]),
    ("command: x\n---\ncommand: y", [2, "YAML"]),
    ("mcpServers:\n\ta:\n\t\tcommand: x", [2, "YAML"]),
    ("args: &a [*a]\ncommand: x", [1]),
    ("command: !!python/name:os.getcwd x", ["`!`"]),
    ("command: x\nenv:\n  A: {{B}}", [3, "YAML"]),
    ('command: "\\UFFFFFFFF"', ["YAML"]),
    ("command: x\nargs: " + "[" * 5000, []),
    ("command: x\n" * 10_000, ["YAML"]),
    ('{"theme": "dark"}', ["`command`", "`url`"]),
    ('{\n"a": {"command": "x"', [2]),
    (r'{"a": {"command": "C:\Users\me"}}', [1, "JSON"]),
    ("[mcp_servers.a]\ncommand = x", [2]),
    ('{"a":' * 100_000, []),
    (json.dumps([NPX] * 101), [100]),
    ("x " * 100_000, []),
]


@pytest.mark.parametrize(("text", "values"), UNREADABLE, ids=[text[:30] for text, _ in UNREADABLE])
def test_other_text_is_refused_with_the_reason(box, text, values):
    with pytest.raises(UnreadableError) as caught:
        read(box, text)
    assert contains_values(str(caught.value), *values)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (r'& "C:\Program Files\nodejs\node.exe" C:\weather\index.js', "weather"),
        ("npx -y @modelcontextprotocol/server-filesystem /tmp", "filesystem"),
        ("npx @playwright/mcp@latest", "playwright"),
        ("uvx mcp-server-time==1.2", "time"),
        ("docker run -i --rm -e TOKEN registry.example/github/github-mcp-server:1", "github"),
        ("node /srv/weather/dist/index.js", "weather"),
        ("npx mcp-remote https://mcp.linear.example/sse", "linear"),
        ("http://127.0.0.1:9/mcp", "local"),
        ("uvx --token k9Fq2mZx7Lw4 notes-mcp", "notes"),
        ("docker run --password hunter2hunter2 acme/notes", "notes"),
        (f"npx ghp_{'a1B2c3' * 6} notes-mcp", "notes"),
    ],
)
def test_a_name_is_suggested(box, text, name):
    assert [(c.name, c.is_name_guessed) for c in read(box, text)] == [(name, True)]


def test_unnamed_servers_of_one_package_all_arrive(box):
    assert [c.name for c in read(box, json.dumps([NPX, ENV]))] == ["docs", "docs_2"]


def test_damaged_text_never_crashes_the_reader(box):
    rng = random.Random(1)
    marks = [*"\"'\\`{}[]:,=$ \n#-", "null", "1", "{}", "[]", '"env"', '"command"', "--"]
    texts, outcomes = [text for text, _ in LINES], set()
    for _ in range(1500):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(marks) + text[at + rng.randint(0, 6) :]
        try:
            outcomes.update(bool(candidate.flaw) for candidate in read(box, text))
        except UnreadableError:
            outcomes.add(None)
    assert outcomes == {True, False, None}
