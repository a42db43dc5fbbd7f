"""An import says each guess that it makes, and makes no harmful one."""

import json

import pytest

from codex_mcp_ls.config.installed import Installed
from codex_mcp_ls.importing.candidates import Candidate, Provenance
from codex_mcp_ls.importing.translation import translate
from codex_mcp_ls.rules.imported_entries import faults_in, lone_subject, mender
from codex_mcp_ls.rules.rule_inputs import Host
from tests.support.messages import contains_values, find_lines

SH, WEB = {"command": "sh"}, {"url": "http://127.0.0.1:9"}


# Each entry has the resulting settings, and the kind of its one remark with a value in it.
TRANSLATIONS = [
    (SH | {"type": "stdio", "env": {"K": "${K}"}}, SH | {"env_vars": ["K"]}, None),
    (SH | {"allowedTools": ["x"]}, SH | {"enabled_tools": ["x"]}, None),
    (SH | {"allowedTools": ["*"]}, SH, ("lost", "`allowedTools`")),
    (SH | {"enabled_tools": ["*"]}, SH, ("lost", "`enabled_tools`")),
    (SH | {"disabled_tools": ["*"]}, SH | {"enabled_tools": []}, ("guess", "`disabled_tools`")),
    (SH | {"tools": []}, SH, ("lost", "`tools`")),
    (
        SH | {"excludeTools": ["rm_*"]},
        SH | {"disabled_tools": ["rm_*"]},
        ("guess", "`disabled_tools`"),
    ),
    (SH | {"timeout": 0}, SH, ("lost", "`timeout`")),
    (SH | {"timeout": 7200}, SH | {"tool_timeout_sec": 7200}, ("guess", "`timeout`")),
    (SH | {"timeout": 30000}, SH | {"tool_timeout_sec": 30}, ("guess", "`timeout`")),
    (SH | {"_args": ["x"]}, SH, ("lost", "`_args`")),
    (SH | {"args": ["Q:\n{q}"]}, SH | {"args": ["Q:\n{q}"]}, None),
    (SH | {"args": ["Q:\new"]}, SH | {"args": ["Q:\new"]}, ("warning", "`args`")),
    (
        SH | {"env": {"environment_id": "x"}},
        SH | {"env": {"environment_id": "x"}},
        ("warning", "`environment_id`"),
    ),
    ({"command": "sh -x"}, SH | {"args": ["-x"]}, ("guess", "`command`")),
    (WEB | {"headers": {"K": "$KEY"}}, WEB | {"env_http_headers": {"K": "KEY"}}, ("guess", "KEY")),
    (
        WEB | {"headers": {"K": "${input:k}"}},
        WEB | {"env_http_headers": {"K": "K"}},
        ("guess", "K"),
    ),
]


def translate_entry(box, entry):
    """Return the translated table and all remarks on it."""
    host = Host(box.context(), "")
    found = translate(Candidate("a", entry), Provenance("", "", "", ""), mender(host, Installed()))
    return found.table, [
        *found.remarks,
        *faults_in(lone_subject("a", found.table, host, Installed())),
    ]


@pytest.mark.parametrize(("entry", "settings", "note"), TRANSLATIONS)
def test_each_guess_has_a_note(box, entry, settings, note):
    table, remarks = translate_entry(box, entry)
    assert (table, len(remarks)) == (settings, int(bool(note)))
    if note:
        kind, value = note
        assert (remarks[0].kind, contains_values(remarks[0].text, value)) == (kind, True), remarks


def test_the_notes_on_a_chosen_server_are_shown_whatever_its_name(box):
    entries = {"My: Notes": SH | {"timeout": 0}, "other": SH | {"timeout": 5}}
    source = box.write("mcp.json", json.dumps({"mcpServers": entries}))
    output = box.cli("import", source, "my:_notes").stdout
    assert find_lines(output, "My: Notes:", "`timeout`", 0)
    assert "other" not in output


def test_a_variable_that_no_shell_can_set_is_not_given_to_one(box):
    mend = mender(Host(box.context(), ""), Installed())
    entry = {"command": "x", "args": ["a b"], "env": {"my-key": "x${OTHER}"}}
    assert mend("a", entry).table == entry
