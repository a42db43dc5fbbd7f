"""What a server says is shown without its secrets, and what a tool returns is shown as text."""

import logging
import string

import pytest

from codex_mcp_ls.probe.evidence import Tail
from codex_mcp_ls.probe.limits import MAX_CALL_CHARACTERS
from codex_mcp_ls.probe.result import call_result
from codex_mcp_ls.probe.run import call, probe
from codex_mcp_ls.redact.masking import MASK, secret_values
from tests.probe.entries import awkward, mode, target
from tests.support.messages import contains_values, extract_numbers

SECRET = 'correct"horse-battery'


def saying(text):
    return {"content": [{"type": "text", "text": text}]}


async def test_no_text_holds_a_secret_or_an_escape(box):
    box.env["KEY"] = SECRET
    noise = f"\x1b[31mkey {SECRET}\n"
    refusal = mode("error", {"message": "x" * 360 + SECRET})
    modes = f"stderr={noise}", f"stdout={noise}", "refuse=initialize", refusal
    result = await probe(target(box, awkward(*modes, env_vars=["KEY"])))
    assert (result.stderr, result.stdout) == ("key <KEY>", "key <KEY>")
    assert "corr" not in result.message


def test_no_cut_leaves_half_a_secret():
    for padding in range(64):
        secret, tail = string.ascii_letters + string.digits, Tail()
        tail.add((secret * 1100 + " " * padding + secret[:20]).encode())
        assert set(tail.text({secret})) <= {*MASK, " "}


async def test_the_sdk_logs_nothing(box, web):
    records = []
    handler = logging.Handler()
    handler.emit = records.append
    logging.getLogger().addHandler(handler)
    try:
        assert not (await probe(target(box, {"url": f"{web.url}/page"}))).ok
    finally:
        logging.getLogger().removeHandler(handler)
    assert not records


async def test_helper_output_is_secret(box, web):
    box.write("project/headers", '{"X-Key": "Bearer from-the-helper"}')
    helper = box.script("helper", "print(open('headers').read())")
    entry = {"url": web.url, "http_headers_helper": helper}
    result = await call(target(box, entry), "echo", saying("got from-the-helper"))
    assert (result.ok, result.text) == (True, "got <secret>")


FAILED_CALLS = [
    (awkward(), "other", True, ["tools/call", "No such method"]),
    (awkward("exit=1"), "echo", False, [1]),
    (awkward("die=tools/call"), "echo", True, [3]),
    (awkward("ignore=tools/call", tool_timeout_sec=0.1), "echo", True, [0.1]),
]


@pytest.mark.parametrize(("entry", "tool", "is_sent", "values"), FAILED_CALLS)
async def test_failed_calls(box, entry, tool, is_sent, values):
    result = await call(target(box, entry), tool, {})
    assert (result.ok, result.sent) == (False, is_sent)
    assert contains_values(result.text, *values)


def test_every_kind_of_content_becomes_text():
    content = [
        {"type": "text", "text": "one"},
        {"type": "image", "mimeType": "image/png", "data": "AAAA"},
        {"type": "resource", "resource": {"uri": "a:b", "text": "two"}},
        {"type": "resource", "resource": {"uri": "a:c", "blob": "AAAA"}},
        {"type": "resource_link", "uri": "a:d"},
        3,
    ]
    result = call_result({"content": content, "isError": True}, (), 0)
    assert not result.ok
    assert result.text == "one\n[image: image/png]\ntwo\n[resource: a:c]\n[resource: a:d]\n3"
    secrets = secret_values({"env": {"K": SECRET}}, {})
    assert call_result({"structuredContent": {"k": SECRET}}, secrets, 0).text == '{"k": "<K>"}'


def test_a_long_result_is_scrubbed_and_then_cut():
    start = "x" * (MAX_CALL_CHARACTERS - len(MASK))
    result = call_result(saying(f"{start}{SECRET}12345"), [SECRET], 0)
    kept, note = result.text.split("\n")
    assert (kept, extract_numbers(note)) == (start + MASK, [5])
