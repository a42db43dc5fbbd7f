"""What rows, details and a failed call say of a server that does not work."""

import json
import re

from codex_mcp_ls.system import WINDOWS
from tests.support.codex_log import failed, stderr, write_log
from tests.support.in_process import command, succeeds
from tests.support.mcp_stdio import stdio_entry
from tests.support.messages import contains_values
from tests.support.sandbox import quoted
from tests.wording import phrases


def test_a_row_names_what_is_missing_and_details_go_by_the_daemon(box, running, log):
    entries = [
        '[mcp_servers.program]\ncommand = "not-installed"\nenv_vars = ["EARLY", "LATE"]\n',
        stdio_entry("folder", log, extra=f"cwd = {quoted(box.root / 'gone')}"),
        '[mcp_servers.web]\nurl = "http://127.0.0.1:1"\nbearer_token_env_var = "LATE"\n',
        "enabled = false\n",
    ]
    box.env["EARLY"] = "1"
    with running("".join(entries)) as user:
        box.env["LATE"] = box.env.pop("EARLY")
        thread = user.start_thread()
        for name in ("folder", "program"):
            # Codex answers this once the server has started or failed.
            question = {"threadId": thread, "serverName": name, "detail": "toolsAndAuthOnly"}
            user.call("mcpServerStatus/list", question)
        rows = json.loads(succeeds(box, "status", "--live", "--json"))["data"]
        program, web = (succeeds(box, "status", name) for name in ("program", "web"))
    assert str(box.root / "gone") in rows[0]["detail"] and "`" not in rows[0]["detail"]
    assert "`not-installed`" in rows[1]["detail"]
    if not WINDOWS:  # There, the daemon's process cannot be looked at.
        assert "EARLY" in program and "LATE" not in program
        assert f"LATE ({phrases.VARIABLE_NOT_SET} {phrases.IN_DAEMON})" in web


def test_details_give_each_logged_line_once(box):
    box.write(box.config, '[mcp_servers.a]\ncommand = "npx"\n')
    one_try = [stderr("npx", "starting"), stderr("npx", "no token"), failed("a", "it exited")]
    write_log(box, stderr("npx", "at first"), *one_try * 10)
    shown = re.findall(r"(?m)^ +[\d-]+ [\d:]+ +\S+ +(.*)$", succeeds(box, "status", "a"))
    assert shown == ["at first", "starting", "no token", "it exited"]


def test_a_failed_call_ends_with_what_to_try(box, log):
    entries = stdio_entry("a", log, extra="tool_timeout_sec = 0.5") + stdio_entry("b", log, "crash")
    box.write(box.config, entries)

    def advice(server, tool, **arguments):
        done = command(box, "call", server, tool, json.dumps(arguments))
        assert done.returncode == 1
        return done.stderr.splitlines()[-1]

    assert "doctor b`" in advice("b", "echo")
    succeeds(box, "probe", "a")
    assert contains_values(advice("a", "ecko", fail="protocol"), "echo")
    assert contains_values(advice("a", "echo", fail="tool"), "text")
    assert "edit a tool_timeout_sec=1`" in advice("a", "echo", sleep=1)


def test_the_advice_after_a_failed_call_can_be_followed(box, running, log):
    def advice(*words):
        return command(box, *words).stderr.splitlines()[-1]

    with running(stdio_entry("a", log) + stdio_entry("b", log, "crash")) as user:
        assert "doctor b`" in advice("call", "b", "echo")
        flag = "-c", "mcp_servers.a.tool_timeout_sec=0.2"
        assert contains_values(line := advice(*flag, "call", "a", "echo", '{"sleep": 1}'), "-c")
        assert " edit a " not in line
        user.offered(user.start_thread())
        assert "restart a`" in advice("call", "a", "echo", '{"fail": "exit"}')
        succeeds(box, "restart", "a")
        assert "a echo" in succeeds(box, "call", "a", "echo")
        assert phrases.DAEMON_NOT_VISIBLE not in succeeds(box, *flag, "doctor", "a")
