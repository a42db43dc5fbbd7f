"""The exact text that users read. Each test compares one snapshot file.

The other tests assert reasons, codes and values. Where only the sentence distinguishes the cases
of one of their tables, that table is imported and its messages are recorded here.
"""

import asyncio
import json
import shlex

import pytest

from codex_mcp_ls.codex.causes import start_failure
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.edits.env_file import with_variables
from codex_mcp_ls.live.view import LiveView
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.probe.run import call, probe
from codex_mcp_ls.protocol.params import Options
from codex_mcp_ls.rows.actions import menu_actions
from codex_mcp_ls.rows.facts import Facts
from codex_mcp_ls.rows.labels import LABELS, label_and_detail
from codex_mcp_ls.workspace.workspace import Workspace
from tests.cli.test_parsing import USAGE_ERRORS
from tests.config.test_dotenv import REFUSED_STORES
from tests.config.test_named_files import NAMED_FILES
from tests.features import test_move_secrets
from tests.features.test_edit import INVALID_SETTINGS
from tests.features.test_registry import REGISTRY_FAILURES
from tests.features.test_sets import UNREADABLE_SET_FILES
from tests.importing import test_reader, test_server_json, test_translation
from tests.probe.entries import awkward, target
from tests.probe.test_output import FAILED_CALLS
from tests.rules import test_guesses, test_mistakes
from tests.rules.checking import Checked
from tests.support.codex_log import failed, write_log
from tests.support.in_process import command
from tests.support.mcp_stdio import stdio_entry
from tests.support.registry import SAMPLES, MockRegistry, package
from tests.support.sandbox import unix_only
from tests.wording.snapshots import assert_snapshot, create_sandbox, format_case, record_commands

pytestmark = unix_only("Unix paths, as in the snapshots")

USER, PROJECT = "home/config.toml", "project/.codex/config.toml"
MANAGED, SETS = "etc/managed_config.toml", "home/mcp-sets.toml"
DOCS, NOTES, TEAM, SITE = (
    f'[mcp_servers.{name}]\ncommand = "sh"\n' for name in ("docs", "notes", "team", "site")
)
DISABLED = "enabled = false\n"
# A slow start is not reported for a required server, so the output does not depend on the load.
REQUIRED = "required = true\n"
LAYERS = {
    USER: DOCS + NOTES + "{trust}",
    PROJECT: TEAM + NOTES + DISABLED,
    "etc/config.toml": SITE,
    MANAGED: f"[mcp_servers.site]\n{DISABLED}",
}


def get_first_error_line(box, *arguments):
    return command(box, *arguments).stderr.splitlines()[0]


def get_error_message(error_type, function, *arguments):
    with pytest.raises(error_type) as caught:
        function(*arguments)
    return str(caught.value)


def format_findings(checked):
    """Return each finding's code and message, followed by the titles of its remedies."""
    for finding in checked.findings:
        yield f"[{finding.code}] {finding.message}"
        yield from (f"  * {remedy.title}" for remedy in (*finding.fixes, *finding.offers))


def test_help(box):
    sections = {
        "Help": record_commands(box, "", "help add", "menu", "usage --days=0", "add a npx -y x"),
        "Usage errors": [
            format_case(line, get_first_error_line(box, *line.split())) for line, _ in USAGE_ERRORS
        ],
    }
    assert_snapshot(box, "help", sections)


def test_rows(box):
    for path, text in LAYERS.items():
        box.write(path, text.replace("{trust}", box.trust))
    workspace = Workspace(box.context(), Options())
    status, server = workspace.status(), workspace.saved.servers["docs"]
    enabled, failure = LiveView("enabled"), ProbeResult(ok=False, message="MESSAGE.")
    passed = ProbeResult(ok=True, message="MESSAGE.")
    states = {state: (LiveView(state), Facts()) for state in LABELS} | {
        "unsaved": (enabled, Facts(unsaved=False)),
        "reload deferred": (LiveView("disconnecting", is_held=True), Facts()),
        "not applied": (LiveView("disabled", needs_apply=True), Facts()),
        "possibly not applied": (LiveView("enabled", is_unsure=True), Facts()),
        "probing": (enabled, Facts(is_probing=True)),
        "probe passed": (enabled, Facts(probe=passed)),
        "probe failed": (enabled, Facts(probe=failure)),
        "failed, but probe passed": (LiveView("failed"), Facts(probe=passed)),
        "failure in the log": (enabled, Facts(failure="CAUSE.", logged_at=0)),
        "logged in": (enabled, Facts(has_login=True)),
        "logged in and probed": (
            enabled,
            Facts(probe=ProbeResult(ok=True, message="MESSAGE.", auth_status="oAuth")),
        ),
    }
    actions = menu_actions(workspace.board.rows["docs"], server, False, workspace.project_name)
    sections = {
        "Labels": [
            f"{name}: {' | '.join(filter(None, label_and_detail(workspace.saved, server, *state)))}"
            for name, state in states.items()
        ],
        "Summary and groups": [status.summary, *(f"{g.title}: {g.detail}" for g in status.groups)],
        "Briefs": [f"{row.name}: {row.brief}" for row in status.data if row.brief],
        "Actions": [f"{action.id}: {action.title}" for action in actions],
        "Layers": record_commands(box, LAYERS, "status", "status team", "usage"),
        "Untrusted project": record_commands(box, {PROJECT: TEAM}, "status"),
        "Invalid config": record_commands(box, {USER: "[mcp_servers.docs]\n"}, "status"),
    }
    assert_snapshot(box, "rows", sections)


def test_findings(box):
    box.install(*test_mistakes.COMMANDS.split())
    box.env["PATH"] = str(box.bin)
    box.install("sh")
    sections = {"Common mistakes": [], "Guesses": [], "Named files": [], "Import remarks": []}
    for _, path in sorted(test_mistakes.FILES.items()):
        checked = Checked(box, path.read_bytes().decode())
        sections["Common mistakes"].append(format_case(path.name, *format_findings(checked)))
    for text, _ in test_guesses.GUESSES:
        label = text.removeprefix(test_guesses.A).removeprefix(test_guesses.WEB)
        sections["Guesses"].append(format_case(label, Checked(box, text + "\n").remedies[0].title))
    for key, value, content, _ in NAMED_FILES:
        (box.home / "x").write_bytes(content)
        checked = Checked(box, f'{key} = "{value}"\n')
        sections["Named files"] += [finding.cause for finding in checked.findings]
    for entry, *_ in test_translation.TRANSLATIONS:
        _, remarks = test_translation.translate_entry(box, entry)
        sections["Import remarks"] += [format_case(entry, remark.text) for remark in remarks]
    pasted = '{"a": {"command": "sh", "timeout": 7200}}'
    sections["Other"] = [
        format_case(text, *format_findings(Checked(box, text)))
        for text in (pasted, '[history]\nmodel = "x"\n', DOCS + 'env_vars = ["API_TOKEN"]\n')
    ]
    sections["Check"] = record_commands(box, LAYERS, "check", "check --all")
    assert_snapshot(box, "findings", sections)


def test_refusals(box):
    box.write(box.config, '[mcp_servers.a]\ncommand = "sh"\n')
    sections = {
        "Edit": [
            format_case(shlex.join(["edit", "a", *a]), get_first_error_line(box, "edit", "a", *a))
            for a, _ in INVALID_SETTINGS
        ],
        "Import": [
            format_case(
                text, get_error_message(test_reader.UnreadableError, test_reader.read, box, text)
            )
            for text, _ in test_reader.UNREADABLE
        ],
        "Registry entries": [
            test_server_json.way(spec).flaw for spec, _ in test_server_json.UNSUPPORTED
        ]
        + [test_server_json.way(package("n", version="latest")).flaw],
        "Variables": [
            get_error_message(Refusal, with_variables, box.context(), text, stores)
            for text, stores, *_ in REFUSED_STORES
        ],
        "Secrets": [],
        "Sets": [
            record_commands(box, {SETS: data}, "sets")[-1] for data, _ in UNREADABLE_SET_FILES
        ],
        "Registry": [],
    }
    for case in test_move_secrets.REFUSED:
        sandbox = create_sandbox(box)
        test_move_secrets.prepare_refused_move(sandbox, case)
        message = get_first_error_line(sandbox, "secrets", "move", "a")
        sections["Secrets"].append(format_case(case, message))
    with MockRegistry() as registry:
        options = "--registry", registry.url
        for script, _ in REGISTRY_FAILURES:
            registry.script = list(script)
            sections["Registry"].append(get_first_error_line(box, "search", "acme", *options))
        add = f"add n --registry {registry.url} --from io.github.acme/notes-mcp"
        sections["Registry"] += record_commands(
            box,
            f"search acme --registry {registry.url}",
            f"{add} --yes",
            f"{add} --input NOTES_FOLDER=/notes",
            f"{add} --input NOTES_FOLDER=/notes --yes --set env.NOTES_TOKEN=x",
        )
        registry.script = [
            (200, {}, {"servers": [SAMPLES[0], None], "metadata": {"nextCursor": "x"}})
        ] * 2
        sections["Registry"] += command(box, "search", "acme", *options).stderr.splitlines()
    sections["Layers"] = record_commands(
        box,
        LAYERS,
        "disable dosc",
        "enable site",
        "enable notes --scope user",
        "edit team env.MODE=ro --scope user",
        "rename docs docs",
        "rename docs notes",
        "sets save ' '",
        "use web",
        {PROJECT: TEAM + 'args = ["-x"]\n'},
        "tool team search prompt --scope user",
    )
    sections["Undo"] = record_commands(
        box,
        {USER: DOCS + "{trust}", PROJECT: TEAM},
        "undo",
        "disable team",
        "undo",
        "undo 1",
        "rename docs manual",
        "remove manual",
        "undo 3",
        "disable team",
        {PROJECT: None},
        "undo 5",
    )
    assert_snapshot(box, "refusals", sections)


def test_changes(box, log):
    servers = {"My Docs": {"command": "sh", "args": ["./run.sh", "<your key>"]}, "empty": {}}
    cursor_file = json.dumps({"mcpServers": servers})
    tool_lists = 'enabled_tools = ["erase"]\ndisabled_tools = ["echo"]'
    sections = {
        "Sets": record_commands(
            box,
            LAYERS,
            {SETS: 'sets.web = ["notes", "site", "gone"]\n'},
            "use web",
            "use web",
            "sets",
            "sets save all",
        ),
        "Tools": record_commands(
            box,
            {USER: stdio_entry("notes", log, extra=REQUIRED + tool_lists)},
            "status --tools",
            "tool notes --only-read-only",
            "tool notes --only-used",
        ),
        "Import": record_commands(
            box,
            {
                USER: "{trust}",
                "project/.cursor/mcp.json": cursor_file,
                "user/.cursor/mcp.json": "{",
            },
            "import",
            "import {project}/.cursor/mcp.json",
        ),
        "Secrets": record_commands(
            box,
            {USER: DOCS + test_move_secrets.SECRET + test_move_secrets.setting("HTTPS_PROXY")},
            "secrets move docs",
            "undo",
            "undo 2",
            {USER: DOCS},
            "secrets move docs",
        ),
        "History": record_commands(
            box,
            {USER: DOCS.encode("utf-16")},
            "check --fix",
            "undo",
            {USER: DOCS.replace('"sh"', "“sh”")},
            "check --fix",
            "undo",
            {USER: DOCS + NOTES},
            "disable docs",
            "disable docs",
            {USER: DOCS + NOTES},
            "undo",
            {USER: NOTES},
            "history",
            "history --clear --dry-run",
        ),
    }
    assert_snapshot(box, "changes", sections)


async def test_probe_and_doctor(box, log):
    entries = [
        {"command": "absent"},
        awkward("stderr=package not found\n", "exit=1"),
        awkward("die=tools/list"),
    ]
    codex_errors = [
        "connection closed: initialize response",
        "HTTP 401",
        "HTTP request failed: error sending request for url (http://127.0.0.1:9/mcp)",
    ]
    config = (
        stdio_entry("notes", log, extra=REQUIRED)
        + stdio_entry("broken", log, "crash")
        + DOCS
        + DISABLED
    )
    steps = (
        {USER: config, PROJECT: TEAM + 'env_vars = ["TEAM_TOKEN"]\n'},
        "probe notes",
        "probe broken",
        "doctor",
    )
    box.write(box.config, stdio_entry("notes", log, extra=REQUIRED))
    write_log(box, failed("notes", "No such file or directory (os error 2)"))
    report = await asyncio.to_thread(command, box, "doctor")
    sections = {
        "Probes": [(await probe(target(box, entry))).message for entry in entries],
        "Calls": [
            (await call(target(box, entry), tool, {})).text for entry, tool, *_ in FAILED_CALLS
        ],
        "Codex's errors": [format_case(error, start_failure(error)) for error in codex_errors],
        "Commands": await asyncio.to_thread(record_commands, box, *steps),
        "A failure in Codex's log": report.stdout.splitlines()[:3],
    }
    assert_snapshot(box, "probe", sections)
