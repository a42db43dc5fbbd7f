"""One case for each `codexMcp/` request. They run in definition order, on one language server."""

import asyncio

from codex_mcp_ls.protocol.status import StatusChange
from tests.codex.test_login import browse
from tests.formats.request_client import assert_conforms
from tests.formats.used_home import CRASH_STDERR, SECRET
from tests.support.daemon import eventually

EXPECTED_STATES = {
    "notes": "connected",
    "spare": "connected",
    "broken": "failed",
    "docs": "needsLogin",
    "inactive": "disabled",
}


async def wait_until_idle(editor):
    """Wait until the thread has reported on each server, since actions depend on the states."""
    for name, state in EXPECTED_STATES.items():
        await editor.until_row(name, state=state, needsApply=False, lock=None)


async def check_status(client, home):
    status = await client.send("status", name="notes", detail="full")
    assert status["session"]["threadId"] == home.thread_id
    assert [tool["name"] for tool in status["data"][0]["tools"]] == ["echo", "erase"]
    assert [group["id"] for group in status["groups"]][-2:] == ["plugins", "thread"]


async def check_next_steps(client, home):
    project = home.create_untrusted_project("next-steps")
    assert (await client.send("status", cwd=str(project)))["nextSteps"][0]["id"] == "trust"
    home.box.write(home.box.project_config, "[")
    try:
        await client.editor.until_status(lambda status: not status["loads"])
        assert (await client.send("status"))["nextSteps"][0]["view"] == "file"
    finally:
        home.box.project_config.unlink()
    await client.editor.until_status(lambda status: status["loads"])


async def check_inventory(client, home):
    assert "erase" in (await client.send("inventory", name="notes"))["text"]


async def check_describe(client, home):
    for name in EXPECTED_STATES:
        description = await client.send("describe", name=name)
        assert description["row"]["state"] == EXPECTED_STATES[name]
        assert description["definition"]["path"] == str(home.box.config)


async def check_logs(client, home):
    lines = (await client.send("logs", name="broken"))["data"]
    assert ("stderr", CRASH_STDERR) in [(line["kind"], line["text"]) for line in lines]


async def check_usage(client, home):
    most_called = (await client.send("usage"))["data"][0]
    assert (most_called["name"], most_called["calls"]) == ("notes", 1)


async def check_doctor(client, home):
    report = await client.send("doctor", name="broken")
    assert "server-failed" in [issue["code"] for issue in report["troubles"]]


async def check_probes(client, home):
    report = await client.send("probe", name="broken")
    assert (report["ok"], report["cause"], report["exitCode"]) == (False, "exited", 3)
    reports = await client.send("probeAll", names=["notes", "spare"])
    assert [report["ok"] for report in reports["results"]] == [True, True]


async def check_call_tool(client, home):
    params = {"name": "notes", "tool": "erase", "arguments": {"text": "x"}}
    refusal = await client.send("callTool", **params)
    assert refusal["reason"] == "confirmationRequired"
    report = await client.send("callTool", **params, **refusal["confirm"]["params"])
    assert (report["text"], report["via"]) == ("notes erase: x", "thread")


async def check_threads(client, home):
    choice, automatic = (await client.send("threads"))["data"]
    assert choice["params"] == {"threadId": home.thread_id}
    await client.send_change("followThread", "done", **choice["params"])
    await client.send_change("followThread", "done", **automatic["params"])


async def check_set_enabled(client, home):
    await client.send_change("setEnabled", name="spare", enabled=False)
    rows = client.editor.rows
    await eventually(lambda: "spare" in rows and rows["spare"]["runtimeStatus"] == "disabled")
    assert_conforms(client.editor.changes[-1], StatusChange)
    await client.send_change("setEnabled", name="spare", enabled=True)
    assert home.box.codex_server("spare")["enabled"] is True


async def check_change_during_a_turn(client, home):
    with home.codex.held_turn(home.thread_id):
        await client.editor.until_status(lambda status: status["session"]["turnActive"])
        refusal = await client.send_change("setEnabled", "refused", name="spare", enabled=False)
    assert refusal["reason"] == "turnActive"


async def check_set_tool_history_and_undo(client, home):
    await client.send_change("setTool", name="spare", tool="erase", enabled=False)
    assert home.read_servers()["spare"]["disabled_tools"] == ["erase"]
    change = (await client.send("history"))["data"][0]
    await client.send_change("undo", id=change["id"])
    assert "disabled_tools" not in home.read_servers()["spare"]


async def check_sets(client, home):
    await client.send_change("saveSet", name="pair", servers=["notes", "docs", "broken"])
    sets = {row["name"]: row for row in (await client.send("sets"))["data"]}
    assert sorted(sets["pair"]["servers"]) == ["broken", "docs", "notes"]
    await client.send_change("useSet", name="pair")
    assert home.read_servers()["spare"]["enabled"] is False
    await client.send_change("undo")
    await client.send_change("removeSet", name="pair")
    assert "pair" not in home.read_sets()


async def check_add_edit_rename_and_remove(client, home):
    scopes = [choice["params"] for choice in (await client.send("scopes"))["data"]]
    assert scopes == [{"scope": "user"}, {"scope": "project"}]
    await client.send_change("add", name="new", command=["true"], **scopes[0])
    assert home.read_servers()["new"] == {"command": "true"}
    refusal = await client.send_change("add", "refused", name="new", command=["false"])
    assert refusal["reason"] == "exists"
    settings = ["enabled=false", f"env.API_TOKEN={SECRET}"]
    await client.send_change("edit", name="new", settings=settings)
    assert home.read_servers()["new"]["env"] == {"API_TOKEN": SECRET}
    await client.send_change("rename", name="new", newName="newer")
    await client.editor.until_row("newer", state="disabled", needsApply=False)
    actions = (await client.send("describe", name="newer"))["actions"]
    (move,) = (action for action in actions if action["id"] == "moveSecrets")
    await client.send_change("moveSecrets", confirmed=True, **move["params"])
    assert home.read_servers()["newer"]["env_vars"] == ["API_TOKEN"]
    await client.send_change("remove", name="newer", confirmed=True)
    assert not home.read_servers().keys() & {"new", "newer"}


async def check_import(client, home):
    path = str(home.create_import_file("foreign"))
    assert [x["params"] for x in (await client.send("importSources"))["data"]] == [{"path": path}]
    assert [x["name"] for x in (await client.send("preview", path=path))["data"]] == ["foreign"]
    await client.send_change("import", path=path, scope="user")
    assert home.read_servers()["foreign"] == {"command": "true", "enabled": False}


async def check_registry(client, home):
    (server,) = (await client.send("searchRegistry", query="clock"))["data"]
    entry = await client.send("registryEntry", registryName=server["registryName"])
    assert "acme-clock" in entry["ways"][0]["launch"]


async def check_trust(client, home):
    project = home.create_untrusted_project("request-project")
    refusal = await client.send_change("trust", "refused", cwd=str(project))
    await client.send_change("trust", cwd=str(project), **refusal["confirm"]["params"])
    assert home.is_trusted(project)


async def check_refresh(client, home):
    ready_count = home.codex.announcements("notes")
    await client.send_change("refresh", "done")
    assert await eventually(lambda: home.codex.announcements("notes") > ready_count)


async def check_restart(client, home):
    spawn_count = home.get_spawn_count("notes")
    await client.send_change("restart", "done", name="notes")
    assert home.get_spawn_count("notes") > spawn_count


async def check_login_and_logout(client, home):
    login = asyncio.create_task(client.send_change("login", "done", name="docs"))
    await eventually(lambda: client.editor.opened_urls or login.done())
    for url in client.editor.opened_urls:
        await browse(url)
    await login
    await client.editor.until_row("docs", state="connected", authStatus="oAuth", needsApply=False)
    actions = (await client.send("describe", name="docs"))["actions"]
    assert "logout" in [action["id"] for action in actions]
    await client.send_change("logout", "done", name="docs")
    assert not (home.box.home / ".credentials.json").exists()
