"""`logs` and Details show what Codex has logged, without secrets."""

import json
import signal

from tests.support.codex_log import failed, stderr, write_log
from tests.support.live import started_cli
from tests.support.lsp import editing
from tests.support.messages import find_lines
from tests.support.sandbox import trusting, unix_only

NPX = '[mcp_servers.{}]\ncommand = "npx"\nenv.{} = "{}"\n'


def test_stderr_may_be_any_servers_with_that_command_and_holds_none_of_their_secrets(box):
    other = box.write("other/.codex/config.toml", NPX.format("far", "FAR", "far-away-value"))
    trust = trusting(other.parents[1])
    pem = NPX.format("b", "PEM", "first-line-of-it\\nsecond-line-of-it")
    box.write(box.config, NPX.format("a", "OWN", "my-own-value") + pem + trust)
    said = "my-own-value far-away-value second-line-of-it password=hunter2hunter2 \x1b[31mred"
    write_log(box, stderr("npx", said), stderr("uvx", "unrelated"), failed("b", "b's"))
    for command in ("logs", "status"):
        done = box.cli(command, "a")
        output = done.stdout + done.stderr
        assert "stderr?  <OWN> <FAR> <PEM> password=<password> red\n" in output
        assert find_lines(output, "`stderr?`", "b", "far", other)
        assert "unrelated" not in output and "b's" not in output


async def test_details_end_with_the_log(box):
    box.write(box.config, NPX.format("a", "K", "v"))
    write_log(box, *(stderr("npx", f"line {number}") for number in range(30)))
    async with editing(box) as editor:
        text = (await editor.ask("describe", name="a"))["text"]
    assert text.endswith("stderr   line 29") and text.count("stderr") == 20


@unix_only("signals")
def test_following_waits_for_a_log_and_prints_each_line_once(box):
    box.write(box.config, NPX.format("a", "K", "v"))
    missing = box.cli("logs", "a")
    assert (missing.returncode, missing.stdout, bool(missing.stderr)) == (1, "", True)
    with started_cli(box, "logs", "a", "-f", "--json") as following:
        assert following.stderr.readline() == missing.stderr
        for text in ("one", "two"):
            write_log(box, stderr("npx", text))
            assert json.loads(following.stdout.readline())["text"] == text
        following.send_signal(signal.SIGINT)
        output, errors = following.communicate(timeout=30)
        assert output == "" and "Traceback" not in errors
