"""Several tools at once: by pattern, by the read-only hint, and by use."""

import tomllib

import pytest

from tests.support.in_process import command, refused, succeeds
from tests.support.mcp_stdio import spawned, stdio_entry
from tests.support.messages import contains_values
from tests.support.provider import call


def lists(box):
    entry = tomllib.loads(box.read(box.config))["mcp_servers"]["a"]
    return entry.get("enabled_tools"), entry.get("disabled_tools")


def test_patterns_are_expanded_against_the_known_tools(box, log):
    box.write(box.config, stdio_entry("a", log))
    for words in (["e*", "off"], ["--only-read-only"]):
        assert " probe a`" in refused(box, "tool", "a", *words, reason="toolsUnknown")
    assert spawned(log) == []
    succeeds(box, "probe", "a")
    assert "x*" in refused(box, "tool", "a", "echo", "x*", "off", reason="noMatch")
    assert contains_values(succeeds(box, "tool", "a", "e*", "echo", "off"), "echo", "erase")
    assert lists(box) == (None, ["echo", "erase"])
    succeeds(box, "tool", "a", "e[a-c]h?", "on")
    assert lists(box) == (None, ["erase"])
    succeeds(box, "tool", "a", "*", "prompt")
    assert box.codex_loads() and box.read(box.config).count('"prompt"') == 2
    assert len(spawned(log)) == 1


def test_only_read_only_replaces_the_list_and_keeps_its_comments(box, log):
    extra = 'enabled_tools = [\n  "erase", # for now\n]\ndisabled_tools = ["echo"]'
    box.write(box.config, stdio_entry("a", log, extra=extra))
    succeeds(box, "probe", "a")
    said = succeeds(box, "tool", "a", "--only-read-only")
    # Once as the result, once as newly allowed, and once as still in `disabled_tools`.
    assert (said.count("echo"), "`disabled_tools`" in said) == (3, True)
    assert lists(box) == (["echo"], ["echo"]) and "# for now" in box.read(box.config)


@pytest.mark.parametrize("words", ["", "off", "echo --only-used", "echo off --only-read-only"])
def test_a_wrong_mix_is_a_usage_error(box, words):
    assert command(box, "tool", "a", *words.split()).returncode == 2


def test_the_model_gets_only_the_read_only_or_the_used_tools(box, log, running):
    extra = 'required = true\ndefault_tools_approval_mode = "approve"'
    with running(stdio_entry("a", log, extra=extra)) as codex:
        thread = codex.start_thread()
        codex.turn(thread)
        assert command(box, "tool", "a", "--only-used").reason == "noMatch"
        codex.provider.queue(call("erase", {}, "mcp__a"))
        codex.turn(thread)
        # No probe has run, so the hints come from the thread.
        for flag, tool in (("--only-read-only", "echo"), ("--only-used", "erase")):
            succeeds(box, "tool", "a", flag)
            codex.turn(thread)
            assert (lists(box)[0], codex.tools_in_last_request()) == ([tool], {f"mcp__a__{tool}"})
