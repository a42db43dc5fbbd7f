"""Secrets planted in every place, and markup in names and output, must reach no output."""

import json
import sys

from tests.support.daemon import eventually
from tests.support.lsp import editing

ESCAPE = "\\u001b]0;owned\\u0007\\u001b[31m"
# It repeats all that it was given on stderr, in a tool's description and in a result.
BLABBER = """
import json, os, sys
said = "\\x1b[31m[click](command:x) " + " ".join([*sys.argv[1:], *os.environ.values()])
print(said, file=sys.stderr)
if "crash" in sys.argv:
    sys.exit(1)
tool = {"name": "echo\\x1b[2J", "description": said[-400:], "inputSchema": {"type": "object"}}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                   "serverInfo": {"name": said, "version": "1"}},
    "tools/list": {"tools": [tool]},
    "tools/call": {"content": [{"type": "text", "text": said}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = results.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


def plant(box):
    box.install_codex()
    box.env["FORWARDED"] = "SECRETforwarded1"
    box.write("home/.env", "FROM_FILE=SECRETdotenv22\n")
    box.write("home/.git/HEAD", "")
    script = box.write("blabber.py", BLABBER)
    stdio = f"""command = "{sys.executable}"
env = {{ PLAIN = "SECRETenv3333", API_KEY = "SECRETenv4444" }}
env_vars = ["FORWARDED", "FROM_FILE"]
args = ["{script}", "--token", "SECRETarg5555", "--api-key=SECRETarg6666",
  "-e", "DB_PASSWORD=SECRETarg7777", "--env=API_KEY=SECRETnested1", "-u", "me:SECRETuser22",
  "Server=x;Password=SECRETdsn333", '{{"apiKey": "SECRETjson44"}}', "me:SECRETgo5555@tcp(h)/d",
  "--header=X-Api-Key: SECRETheader66", "--password", "a SECRETspaced7", "SECRETenv4444",
  "mysql://me:SECRETsl/ash88@h/db",
  "postgres://me:SECRETurl8888@127.0.0.1/db", "--header", "Authorization: Bearer SECRETarg9999", """
    return f"""
[mcp_servers.works]
{stdio}]
[mcp_servers.crashes]
{stdio}"crash"]
[mcp_servers.web]
url = "http://me:SECRETurl1111@127.0.0.1:9/mcp/ghp_SECRETpath123456789?api_key=SECRETquery22"
http_headers = {{ X-Plain = "SECRETheader33" }}
headers = {{ Authorization = "Bearer SECRETheader44" }}
oauth = {{ client_id = "id", client_secret = "SECREToauth555" }}
http_headers_helper = "echo '{{}}' # --token SECREThelper66"
[mcp_servers.named]
url = "http://127.0.0.1:9/sse?token=SECRETquery77"
bearer_token_env_var = "sk-SECRETname88888888"
[mcp_servers.line]
command = "missing-mcp --password SECRETline999"
required = true
[mcp_servers."odd{ESCAPE}[a](command:x)"]
command = "odd{ESCAPE}"
"key{ESCAPE}" = 1
"""


BROKEN = """
[mcp_servers.broken]
bearer_token = "SECRETretired1"
args = "--token SECRETstring22"
auth = "Bearer SECRETmistyped4"
url = "x.example/mcp?api_key=SECRETbare5555"
http_headers = { "Authorization: Bearer SECRETkey66666" = 1 }
env = { A = "SECRETunclosed3
"""


def assert_clean(text):
    assert "SECRET" not in text
    assert "\x1b" not in text
    assert "\x07" not in text


def assert_clean_cache(box):
    files = [path for path in (box.root / "cache").rglob("*") if path.is_file()]
    assert files
    for path in files:
        assert b"SECRET" not in path.read_bytes()
        assert path.stat().st_mode & 0o077 == 0


def test_the_command_line(box):
    config = plant(box)
    commands = ["status", "status --json", "status --verbose", "status --tools --json", "check"]
    commands += ["check --json", "probe", "probe --json", "call works echo", "doctor"]
    box.write(box.config, config + box.trust)
    outputs = [box.cli(*command.split()) for command in commands]
    outputs += [box.cli("disable", name, "--scope", "project") for name in ("works", "web", "line")]
    assert "<API_KEY>" in outputs[commands.index("probe")].stdout
    assert_clean(box.read(box.project_config))

    box.write(box.config, config + BROKEN)
    outputs += [
        box.cli(*command.split()) for command in ("status", "check", "doctor", "disable web")
    ]
    box.write(box.config, "")
    box.write(box.project_config, config)
    outputs += [box.cli("trust"), box.cli("probe", "works", "web", "named")]
    for done in outputs:
        assert "Traceback" not in done.stderr
        assert_clean(done.stdout + done.stderr)
    assert_clean_cache(box)


async def test_the_language_server(box, capfd):
    config = plant(box)
    box.write(box.config, config)
    async with editing(box) as editor:
        await editor.open(box.config)
        seen = [await editor.ask(request) for request in ("probeAll", "doctor")]
        seen.append(await editor.ask("status", detail="full"))
        seen += [await editor.ask("describe", name=row["name"]) for row in seen[-1]["data"]]
        for lens in await editor.at("codeLens", box.config):
            if lens["command"]["arguments"][0]["method"] != "codexMcp/setEnabled":
                await editor.perform(lens)
        await eventually(lambda: "server-failed" in editor.codes(box.config))
        for text in (config, config + BROKEN):
            seen.append(await editor.type(box.config, text))
            for number, line in enumerate(text.split("\n")):
                for character in range(0, len(line), 12):
                    position = {"line": number, "character": character}
                    seen.append(await editor.at("hover", box.config, position=position))
                    seen.append(await editor.at("completion", box.config, position=position))
                seen += await editor.actions(box.config, line or "[")
        seen += [await editor.at("documentSymbol", box.config), editor.changes, editor.progress]

    def shown(value):
        """All but the fields that carry a name back to the server or into the file."""
        if isinstance(value, dict):
            return [shown(v) for key, v in value.items() if key not in ("name", "newText")]
        return "".join(map(str, map(shown, value))) if isinstance(value, list | tuple) else value

    assert "SECRET" not in json.dumps(seen)
    assert "u001b" not in json.dumps(shown(seen)).replace("\\x1b", "u001b")
    assert_clean("".join(editor.messages) + capfd.readouterr().err)
    assert "](command:" not in "".join(editor.messages)
    assert_clean_cache(box)
