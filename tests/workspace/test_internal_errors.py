"""An unexpected exception is reported with secrets masked, and does no permanent harm."""

import re
from pathlib import Path

import pytest
from pygls.exceptions import JsonRpcException

from codex_mcp_ls.workspace import internal_errors
from codex_mcp_ls.workspace.internal_errors import ErrorReporter
from tests.support.codex_log import failed, write_log
from tests.support.daemon import eventually
from tests.support.faults import InjectedFault
from tests.support.live import cli, follows, set_key
from tests.support.lsp import editing
from tests.support.mcp_stdio import stdio_entry

CONFIG = '[mcp_servers."a"]\ncommand = "sh"\n'
DESCRIBE = "features.describe.all_details"
# None of these has the label or the form of a secret, so only its source identifies it.
CONFIG_SECRET, DOTENV_SECRET, SHELL_SECRET = "plum orchard", "quiet harbour", "amber valley"
BUFFER_SECRET, PARAMETER_SECRET = "winter garden", "silver meadow"
TOKEN = "ghp_" + "a1B2" * 9


def read_offered_log(message):
    """Return the text of the log file whose path ends `message`."""
    return Path(message.strip().rpartition(": ")[2]).read_text("utf-8")


def list_errors(editor):
    return [message for message in editor.messages if "TypeError" in message]


async def request_error(editor, method, params):
    with pytest.raises(JsonRpcException) as caught:
        await editor.request(method, params)
    assert (caught.value.code, caught.value.data) == (-32603, None)
    return caught.value.message


async def test_a_failed_request_names_itself_and_works_again(box):
    box.write(box.config, CONFIG)
    fault = InjectedFault(box, DESCRIBE)
    async with editing(box) as editor:
        with fault.activate():
            message = await request_error(editor, "codexMcp/describe", {"name": "a"})
        assert re.search("`codexMcp/describe`: TypeError: injected fault", message)
        assert "describe.py" in read_offered_log(message)
        assert (await editor.ask("describe", name="a"))["row"]["name"] == "a"
        assert list_errors(editor) == []


async def test_a_failed_standard_request_names_itself(box):
    box.write(box.config, CONFIG)
    fault = InjectedFault(box, "lsp.lenses.code_lenses")
    async with editing(box) as editor:
        await editor.open(box.config)
        params = {"textDocument": {"uri": box.config.as_uri()}}
        with fault.activate():
            message = await request_error(editor, "textDocument/codeLens", params)
        assert "`textDocument/codeLens`: TypeError" in message
        assert await editor.request("textDocument/codeLens", params)


async def test_secrets_from_every_source_are_masked(box):
    secrets = CONFIG_SECRET, DOTENV_SECRET, SHELL_SECRET, BUFFER_SECRET, PARAMETER_SECRET, TOKEN
    box.write(box.config, f'{CONFIG}env = {{ A = "{CONFIG_SECRET}" }}\n')
    box.write(box.home / ".env", f'B="{DOTENV_SECRET}"\n')
    box.env["C"] = SHELL_SECRET
    fault = InjectedFault(box, DESCRIBE, f"{', '.join(secrets)}, end")
    async with editing(box) as editor:
        unsaved_entry = f'[mcp_servers."{PARAMETER_SECRET}"]\nenv = {{ D = "{BUFFER_SECRET}" }}\n'
        await editor.open(box.config)
        await editor.type(box.config, f'{CONFIG}{unsaved_entry}command = "sh"\n')
        with fault.activate():
            message = await request_error(editor, "codexMcp/describe", {"name": PARAMETER_SECRET})
    assert re.search("TypeError: <A>, <B>, <C>, <D>, <.*>, end", message)
    assert [secret for secret in secrets if secret in message + read_offered_log(message)] == []


async def test_a_failed_notification_is_shown_once(box):
    box.write(box.config, CONFIG)
    fault = InjectedFault(box, "lsp.editor.Editor.saved")
    async with editing(box) as editor:
        await editor.open(box.config)
        with fault.activate():
            editor.save(box.config)
            editor.save(box.config)
            await editor.ask("status")
        (message,) = list_errors(editor)
        assert "`textDocument/didSave`" in message


@pytest.mark.parametrize(
    "target", ["workspace.application.Application.read_disk", "rows.board.build_row"]
)
async def test_rows_catch_up_with_the_disk_after_a_fault(box, target):
    box.write(box.config, CONFIG)
    fault = InjectedFault(box, target)
    async with editing(box) as editor:
        await editor.ask("status")
        with fault.activate():
            set_key(box, "a", "enabled = false")
            await eventually(lambda: list_errors(editor))
        await eventually(lambda: editor.rows.get("a", {}).get("state") == "disabled")
        assert len(list_errors(editor)) == 1


async def test_the_log_is_read_again_after_a_fault(box):
    box.write(box.config, CONFIG)
    write_log(box, failed("a", "it exited"))
    fault = InjectedFault(box, "codex.startup_failures.startup_failures")
    with fault.activate():
        async with editing(box) as editor:
            await eventually(lambda: list_errors(editor))
            fault.deactivate()
            await eventually(lambda: "it exited" in str(editor.rows))


@pytest.mark.parametrize(
    "target",
    ["codex.app_server.guest._loaded_threads", "workspace.follower.Follower._choose"],
)
async def test_codex_is_followed_after_a_fault(box, log, running, target):
    fault = InjectedFault(box, target)
    codex = running(stdio_entry("a", log))
    async with editing(box) as editor:
        await editor.ask("status")
        with codex:
            with fault.activate():
                codex.restart()
                await eventually(lambda: list_errors(editor))
            await follows(editor, codex.start_thread())
            await editor.until_row("a", state="connected")


@pytest.mark.parametrize(
    "target",
    [
        "workspace.codex_link.take_reload",
        "codex.app_server.servers.reload",
        "live.machine.Machine.finish_reload",
    ],
)
async def test_a_failed_reload_can_be_repeated(box, log, running, target):
    fault = InjectedFault(box, target)
    with running(stdio_entry("a", log, extra="enabled = false")) as codex:
        thread = codex.start_thread()
        async with editing(box) as editor:
            await follows(editor, thread)
            with fault.activate():
                await editor.toggle("a", True)
                await eventually(lambda: list_errors(editor))
                await editor.until_row("a", needsApply=True)
                done = await cli(box, "refresh")
                assert (done.returncode, "TypeError" in done.stderr) == (70, True)
            await editor.ask("refresh")
            await editor.until_row("a", state="connected")
            assert codex.offered(thread) == {"a"}


async def test_a_failed_status_query_leaves_no_row_connecting(box, log, running):
    fault = InjectedFault(box, "codex.app_server.servers._report")
    with running(stdio_entry("a", log, extra="enabled = false")) as codex:
        thread = codex.start_thread()
        async with editing(box) as editor:
            await follows(editor, thread)
            with fault.activate():
                await editor.toggle("a", True)
                await eventually(lambda: list_errors(editor))
                await editor.until_row("a", state="enabled")
            await editor.ask("refresh")
            await editor.until_row("a", state="connected")


@pytest.mark.parametrize(
    ("target", "arguments", "operation"),
    [
        ("codex.log_database._read", ["logs", "a"], "codexMcp/logs"),
        ("rows.board.build_row", ["status"], "codex-mcp-ls status"),
    ],
)
def test_a_command_prints_one_line_and_offers_the_log(box, target, arguments, operation):
    box.write(box.config, f'{CONFIG}env = {{ A = "{CONFIG_SECRET}" }}\n')
    with InjectedFault(box, target, CONFIG_SECRET).activate():
        done = box.cli(*arguments)
    (message,) = done.stderr.splitlines()
    assert done.returncode == 70
    assert f"`{operation}`: TypeError: <A>" in message
    log_text = read_offered_log(message)
    assert "Traceback" in log_text and CONFIG_SECRET not in log_text


def test_the_message_is_omitted_if_the_config_cannot_be_read_for_masking(box):
    box.write(box.config, f'{CONFIG}env = {{ A = "{CONFIG_SECRET}" }}\n')
    with InjectedFault(box, "config.resolver.Resolver.resolve", CONFIG_SECRET).activate():
        message = box.cli("status").stderr
    assert "TypeError" in message
    assert CONFIG_SECRET not in message + read_offered_log(message)


def test_the_traceback_goes_to_stderr_if_the_log_cannot_be_written(box):
    box.write(box.config, CONFIG)
    box.write(box.env["XDG_CACHE_HOME"], "a file in place of the directory")
    with InjectedFault(box, "rows.board.build_row").activate():
        done = box.cli("status")
    assert (done.returncode, "Traceback" in done.stderr) == (70, True)


def test_the_test_helper_fails_with_the_stderr_of_a_crash(box):
    box.write(box.config, CONFIG)
    with InjectedFault(box, "rows.board.build_row").activate():
        box.expects_internal_errors = False
        with pytest.raises(AssertionError, match="TypeError: injected fault"):
            box.cli("status")
        box.expects_internal_errors = True


def test_a_full_log_is_truncated(box, monkeypatch):
    box.expects_internal_errors = True
    monkeypatch.setattr(internal_errors, "MAX_LOG_BYTES", 10)
    reporter = ErrorReporter(list, print)
    reporter.log_error("first", KeyError())
    log_text = read_offered_log(reporter.log_error("second", ExceptionGroup("", [KeyError()])))
    assert "`second`: KeyError" in log_text and "first" not in log_text


def test_an_error_is_shown_again_only_after_a_period_without_it(box, monkeypatch):
    box.expects_internal_errors = True
    shown_at = []
    reporter = ErrorReporter(list, lambda _: shown_at.append(now))
    monkeypatch.setattr(internal_errors.time, "monotonic", lambda: now)
    for now in (0, 50, 100, 200):  # noqa: B007
        reporter.report_error("poll", KeyError())
    assert shown_at == [0, 200]
