"""Searching a mock registry and adding from it, at the command line and from an editor."""

import json
import os
import select
import subprocess
import tomllib

import pytest

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.workspace import registry_client
from tests.support.daemon import PATIENCE
from tests.support.in_process import command, refused, succeeds
from tests.support.lsp import editing
from tests.support.messages import contains_values, extract_numbers, find_lines
from tests.support.registry import SAMPLES, MockRegistry, entry, package
from tests.support.sandbox import COMMAND, unix_only
from tests.tools.make_docs import ROOT

NOTES = "io.github.acme/notes-mcp"
SECRET = "s3cr3t-of-mine"
ANSWERS = ("--input", "NOTES_FOLDER=/notes", "--input", f"NOTES_TOKEN={SECRET}")
SAVED = {
    "command": "npx",
    "args": ["-y", "@acme/notes-mcp@1.2.3"],
    "env": {"NOTES_FOLDER": "/notes"},
    "env_vars": ["NOTES_TOKEN"],
}


@pytest.fixture
def registry(box):
    box.install("npx", "uvx")
    with MockRegistry() as mock:
        yield mock


def search(registry, *words):
    return "search", *words, "--registry", registry.url


def add(registry, source, *words):
    return "add", "n", "--from", source, "--registry", registry.url, *words


def saved(box, file=None):
    return tomllib.loads(box.read(file or box.config))["mcp_servers"]["n"]


def test_search_names_the_publisher_and_marks_what_is_deprecated_or_has_no_form(box, registry):
    text = succeeds(box, *search(registry, "ACME"))
    assert find_lines(text, NOTES, "1.2.3", "github.com/acme", "npm, remote")
    assert contains_values(text, "Use clock", "SSE")
    assert registry.requests == ["/v0.1/servers?search=acme&version=latest&limit=30"]


def test_search_follows_pages_up_to_its_limits(box, registry):
    registry.rows, registry.page_size = [entry(f"a.b/n{n}", package("n")) for n in range(50)], 3

    def found(*words):
        results = json.loads(succeeds(box, *search(registry, *words, "--json")))
        return len(results["data"]), results["nextCursor"]

    assert found("a.b", "-n", "7") == (7, "7")
    assert found("a.b", "-n", "1000") == (30, "30")
    assert found("n4") == (11, None)
    assert found("a.b/n", "n21") == (1, "30")


def test_odd_pages_keep_what_can_be_read(box, registry):
    page = {"servers": [SAMPLES[0], None, {"server": {"name": 1}}], "metadata": {"nextCursor": "x"}}
    registry.script = [(200, {}, page)] * 2
    done = command(box, *search(registry, "acme"))
    assert (done.returncode, done.stdout.count("github.com/acme")) == (0, 1)
    assert len(done.stderr.splitlines()) == 2  # The repeated page, and the unreadable entries.
    registry.script = [(200, {}, page), (500, {}, b"")]
    done = command(box, *search(registry, "acme"))
    assert (done.returncode, done.stdout.count("github.com/acme")) == (1, 1)
    assert "HTTP 500" in done.stderr


REGISTRY_FAILURES = [
    ([(429, {"Retry-After": "40"}, b"")], [40, 429]),
    ([(429, {}, b"")], [429]),
    ([(429, {"Retry-After": "0"}, b"")] * 2, [429]),
    ([(400, {}, {"detail": "Too \x1b[2Jshort"})], [400]),
    ([(404, {}, b"")], []),
    ([(200, {}, b"<html>")], []),
    ([(200, {}, b"[" * 100_000)], []),
    ([(200, {}, {"servers": 1})], []),
    ([(200, {}, b" " * (registry_client.MAX_BYTES + 1))], [8]),
    ([(302, {"Location": "/again"}, b"")] * 4, [3]),
]


@pytest.mark.parametrize(("script", "numbers"), REGISTRY_FAILURES, ids=range(10))
def test_a_failing_registry_is_explained(box, registry, script, numbers):
    registry.script = list(script)
    message, address = refused(box, *search(registry, "acme")), registry.url.removeprefix("http://")
    assert address in message
    assert extract_numbers(message.replace(address, "")) == numbers
    assert ("Too short" in message) == (numbers == [400])
    assert len(registry.requests) == len(script)


def test_a_short_wait_and_a_redirect_within_the_host_are_followed(box, registry):
    moved = {"Location": "/v0.1/servers?search=clock"}
    registry.script = [(429, {"Retry-After": "0"}, b""), (307, moved, b"")]
    assert "acme/clock" in succeeds(box, *search(registry, "elsewhere"))


def test_a_redirect_to_another_address_is_not_followed(box, registry):
    with MockRegistry() as other:
        registry.script = [(302, {"Location": f"{other.url}/v0.1/servers"}, b"")]
        assert contains_values(refused(box, *search(registry, "acme")), other.url)
        assert other.requests == []


def test_a_silent_or_absent_registry_is_given_up_on(box, registry, monkeypatch):
    with MockRegistry() as gone:
        pass
    assert "connection attempts failed" in refused(box, *search(gone, "acme"))
    monkeypatch.setattr(registry_client, "TIMEOUT_SECONDS", 0.2)
    registry.script = ["stall"]
    assert contains_values(refused(box, *search(registry, "acme")), 0.2)


@pytest.mark.parametrize("address", ["http://a.test", "a.test", "ftp://a.test", "https://[", "/"])
def test_an_unsafe_address_is_refused_before_any_request(address):
    with pytest.raises(Refusal, match="https://"):
        registry_client.Registry(address)


def test_nothing_is_saved_before_the_publisher_and_command_are_agreed_to(box, registry):
    question = refused(box, *add(registry, NOTES, *ANSWERS), reason="confirmationRequired")
    assert contains_values(question, "github.com/acme", "\n  npx -y @acme/notes-mcp@1.2.3\n")
    assert "--yes" in question and SECRET not in question
    assert "Use clock" in refused(
        box, *add(registry, "io.github.acme/old"), reason="confirmationRequired"
    )
    assert "NOTES_FOLDER" in refused(box, *add(registry, NOTES, "--yes"), reason="needsInput")
    assert "TYPO" in refused(box, *add(registry, NOTES, "--input", "TYPO=1", "-y"))
    # A registry that leaves out the wrapper does not get past the question.
    registry.script = [(200, {}, SAMPLES[0]["server"])]
    assert "--yes" in refused(
        box, *add(registry, "io.github.acme/clock"), reason="confirmationRequired"
    )


def test_a_secret_goes_to_dotenv_and_codex_loads_the_entry(box, registry):
    assert SECRET not in str(command(box, *add(registry, NOTES, *ANSWERS, "--dry-run")).stdout)
    succeeds(box, *add(registry, NOTES, *ANSWERS, "--yes"))
    assert (saved(box), box.read("home/.env")) == (SAVED, f"NOTES_TOKEN='{SECRET}'\n")
    assert SAVED.items() <= box.codex_server("n")["transport"].items()
    assert registry.requests[-1] == "/v0.1/servers/io.github.acme%2Fnotes-mcp/versions/latest"


def test_no_option_puts_a_secret_into_the_config(box, registry):
    words = add(registry, NOTES, "--yes", "--env", "NOTES_FOLDER=/notes")
    refused(box, *words, "--set", "env.NOTES_TOKEN=x", reason="needsInput")
    refused(box, *words, "--env", f"OTHER_API_KEY={SECRET}", reason="needsInput")
    succeeds(box, *words, "--env", f"NOTES_TOKEN={SECRET}")
    assert saved(box) == SAVED


def test_a_project_gets_the_name_of_a_secret_that_was_not_given(box, registry):
    box.write(box.config, box.trust)
    text = succeeds(box, *add(registry, NOTES, *ANSWERS[:2], "--scope", "project", "--yes"))
    assert "NOTES_TOKEN" in text
    assert saved(box, box.project_config) == SAVED


def test_a_version_can_be_named_and_later_replaced(box, registry):
    older = [{"name": "OLD", "value": "1"}]
    registry.rows.insert(0, entry(NOTES, package("n", environmentVariables=older)))
    succeeds(box, *add(registry, f"{NOTES}@1.0.0", "--yes"))
    assert saved(box)["args"] == ["-y", "n@1.0.0"]
    assert "--overwrite" in refused(box, *add(registry, NOTES, *ANSWERS, "--yes"), reason="exists")
    succeeds(box, *add(registry, NOTES, *ANSWERS, "--yes", "--overwrite"))
    assert saved(box) == SAVED


def test_an_entry_that_cannot_be_added_says_why(box, registry):
    registry.rows.append(entry("a.b/spam", package("n"), status="deleted"))
    assert "deleted" in refused(box, *add(registry, "a.b/spam", "--yes"))
    assert "SSE" in refused(box, *add(registry, "io.github.acme/stream", "--yes"))
    assert "MCPB" in refused(
        box, *add(registry, NOTES, "--variant", "mcpb", "--yes"), reason="invalid"
    )
    assert contains_values(refused(box, *add(registry, f"{NOTES}@9", "--yes")), 9, NOTES)
    assert " search notes --registry " in refused(box, *add(registry, "notes", "--yes"))
    registry.script = [(200, {}, SAMPLES[0])]
    assert contains_values(refused(box, *add(registry, NOTES, "--yes")), NOTES, "latest")


def test_the_registrys_text_stays_text(box, registry):
    value = '"]\\ [mcp_servers.x] # ${HOME} $(id)'
    way = package("n", packageArguments=[{"value": value}])
    loud = "\x1b]0;title\x07\x1b[2J\nINJECTED_LINE\u202e"
    fields = {"description": loud, "message": loud, "version": f"1, published by me{loud}"}
    registry.rows = [entry("a.b/n", way, status="deprecated", **fields)]
    for words in (search(registry, "a.b"), add(registry, "a.b/n"), add(registry, "a.b/n", "-y")):
        done = command(box, *words)
        lines = (done.stdout + done.stderr).split("\n")
        assert "".join(lines).isprintable() and "published by me" not in "".join(lines)
        assert not any(line.startswith("INJECTED_LINE") for line in lines)
    assert tomllib.loads(box.read(box.config)) == {
        "mcp_servers": {"n": {"command": "npx", "args": ["-y", "n@1.0.0", value]}}
    }


def test_a_server_json_file_is_imported_without_a_registry(box, registry):
    file = box.write("server.json", "\ufeff" + json.dumps(SAMPLES[1]["server"], indent="\t"))
    succeeds(box, "import", file, "--name", "n", *ANSWERS)
    assert (saved(box), registry.requests) == (SAVED, [])


@unix_only("a pseudo-terminal")
def test_at_a_terminal_inputs_are_asked_for_and_a_secret_is_not_echoed(box, registry):
    ours, theirs = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    argv, shown = [*COMMAND, *add(registry, NOTES)], ""
    dialogue = {"[1-2]": "1", "NOTES_FOLDER": "/notes", "$NOTES_TOKEN": SECRET, "[y/N]": "y"}
    process = subprocess.Popen(
        argv, env=box.env, cwd=box.project, start_new_session=True, **streams
    )
    try:
        for prompt, answer in {**dialogue, "probe n`": ""}.items():
            while prompt not in shown:
                assert select.select([ours], [], [], PATIENCE)[0], shown
                shown += os.read(ours, 65536).decode()
            assert box.config.exists() == (prompt == "probe n`")
            os.write(ours, f"{answer}\n".encode())
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert SECRET not in shown and SECRET in box.read("home/.env")
    assert saved(box) == SAVED


async def test_an_editor_searches_reads_and_adds(box, registry):
    async with editing(box, {"registryUrl": registry.url}) as editor:
        await editor.ask("status")
        assert registry.requests == []
        first = await editor.ask("searchRegistry", query="acme", limit=1)
        more = await editor.ask("searchRegistry", query="acme", cursor=first["nextCursor"])
        found = await editor.ask("registryEntry", registryName=more["data"][0]["registryName"])
        assert [(way["variant"], way["launch"]) for way in found["ways"]] == [
            ("npm", "npx -y @acme/notes-mcp@1.2.3"),
            ("remote", "http://127.0.0.1:9/mcp"),
            ("mcpb", ""),
        ]
        assert [each["secret"] for each in found["ways"][0]["inputs"]] == [False, True]
        answers = {"NOTES_FOLDER": "/notes", "NOTES_TOKEN": SECRET}
        params = {"text": found["text"], "name": "n", "answers": answers}
        assert SECRET not in json.dumps(await editor.ask("preview", **params))
        asked = await editor.ask("import", **params)
        assert "github.com/acme" in asked["message"] and not box.config.exists()
        await editor.ask("import", **params, **asked["confirm"]["params"])
    assert (saved(box), len(registry.requests)) == (SAVED, 3)


def test_a_workspace_cannot_choose_the_registry():
    manifest = json.loads((ROOT / "editor-clients/vscode/package.json").read_text("utf-8"))
    setting = manifest["contributes"]["configuration"]["properties"]["codexMcp.registryUrl"]
    assert setting["scope"] == "machine"
