"""An HTTP server works in a probe exactly if it works in the real Codex."""

import socket
import zlib
from urllib.parse import urlencode

import pytest

from codex_mcp_ls.probe.run import probe
from codex_mcp_ls.system import WINDOWS
from tests.probe.awkward_http import serving
from tests.probe.entries import check_against_codex, codex_tools, probe_all, target
from tests.support.in_process import command
from tests.support.mcp_http import HttpFixture
from tests.support.messages import contains_values
from tests.support.sandbox import codex_version

TOKEN = "correct-horse-battery"
TELLING = """
import json, os
given = {"Authorization": "helper", "X-Set": os.environ.get("SET", ""), "X-Cwd": os.getcwd()}
print(json.dumps(given))
"""
EXPIRED = """
import sys
print(token := open("token").read())
print(token, "has expired", file=sys.stderr)
sys.exit(2)
"""


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"


def answering(web, code, **options):
    return {"url": f"{web.url}/status?{urlencode({'code': code, **options})}"}


def printing(box, text):
    return box.script(zlib.crc32(text.encode()), f"print({text!r})")


async def headers_sent(box, web, entry):
    """What the first request of a probe has, which must be what Codex's has."""
    seen = []
    for start in (probe_all, codex_tools):
        web.requests.clear()
        await start(box, {"server": {"url": web.url, **entry}})
        headers = next(headers for method, headers in web.requests if method == "initialize")
        pairs = [(name.lower(), value) for name, value in headers.items()]
        seen.append(sorted(pair for pair in pairs if pair[0].startswith(("x-", "authorization"))))
    assert seen[0] == seen[1]
    return dict(seen[0])


async def test_responses(box, web, closed_url):
    box.env |= {"TOKEN": TOKEN, "EMPTY": ""}
    with serving() as other:
        cases = {
            "plain": ({"url": web.url}, None),
            "moved": (answering(web, 307, Location="/mcp"), None),
            "found": (answering(web, 302, Location="/mcp"), "redirect"),
            "away": (answering(web, 307, Location=other.url), "redirect"),
            "loop": (answering(web, 307, Location="#again"), "redirect"),
            "sse": ({"url": f"{web.url}/sse?team=1"}, "legacy-sse"),
            "absent": (answering(web, 404), "http-error"),
            "broken": (answering(web, 500), "http-error"),
            "no-list": (answering(web, 400, on="tools/list"), "http-error"),
            "no-notice": (answering(web, 400, on="notifications/initialized"), "http-error"),
            "page": ({"url": f"{web.url}/page"}, "protocol"),
            "hangs": ({"url": f"{web.url}/hang", "startup_timeout_sec": 0.3}, "timeout"),
            "closed": ({"url": closed_url}, "refused"),
            "not-tls": ({"url": web.url.replace("http", "https")}, "unreachable"),
            "no-url": ({"url": "/mcp"}, "unreachable"),
            "rejected": (answering(web, 401) | {"bearer_token_env_var": "TOKEN"}, "unauthorized"),
            "unset": ({"url": web.url, "bearer_token_env_var": "UNSET"}, "missing-variable"),
            "empty": ({"url": web.url, "bearer_token_env_var": "EMPTY"}, "missing-variable"),
        }
        results = await check_against_codex(box, cases)
        assert not other.requests
    assert results["found"].fix == ("url", f"{web.url}/mcp")
    assert results["away"].fix == ("url", other.url)
    assert results["loop"].fix is None
    assert results["sse"].fix == ("url", f"{web.url}/mcp?team=1")
    assert (results["rejected"].ok, results["rejected"].http_status) == (False, 401)
    assert (results["no-list"].step, results["no-notice"].step) == ("tools", "handshake")


async def test_a_401_proves_nothing_if_codex_may_hold_a_login(box):
    with HttpFixture(auth="oauth") as server:
        result = await probe(target(box, {"url": server.url}))
    assert (result.ok, result.cause, result.http_status) == (None, "unauthorized", 401)


@pytest.mark.parametrize("location", [f"/mcp/{TOKEN}", "/mcp?state=abc", "/mcp#token=abc"])
async def test_a_redirect_fix_adds_no_secret(box, web, location):
    box.env["TOKEN"] = TOKEN
    # The entry's own URL must not spell the location out.
    web.redirect = location
    entry = {"url": f"{web.url}/redirect", "bearer_token_env_var": "TOKEN"}
    result = await probe(target(box, entry))
    assert (result.cause, result.fix) == ("redirect", None)
    assert TOKEN not in repr(result) and "abc" not in result.message


async def test_header_precedence(box, web):
    box.env |= {"TOKEN": TOKEN, "SET": "variable", "BLANK": " "}
    literal = dict.fromkeys(("Authorization", "X-A", "X-B", "X-C", "X-bad name"), "literal")
    entry = {
        "bearer_token_env_var": "TOKEN",
        "http_headers": literal | {"X-D": "two\nlines", "X-E": "é${SET}"},
        "env_http_headers": {"x-a": "SET", "X-B": "BLANK", "X-F": "UNSET"},
        "http_headers_helper": printing(box, '{"X-C": "helper", "Authorization": "helper"}'),
    }
    sent = await headers_sent(box, web, entry)
    assert [sent[name] for name in ("x-a", "x-b", "x-c")] == ["variable", "literal", "helper"]
    assert sent["authorization"] == f"Bearer {TOKEN}"


async def test_the_helper_gets_what_codex_gives_it(box, web):
    box.env["SET"] = "variable"
    sent = await headers_sent(box, web, {"http_headers_helper": box.script("tell", TELLING)})
    assert sent == {"authorization": "helper", "x-set": "", "x-cwd": str(box.project)}


async def test_helper_variables(box, web):
    if codex_version() <= (0, 173, 0):
        pytest.skip("This Codex ignores http_headers_helper_env_vars")
    box.env["SET"] = "variable"
    helper = box.program("my helper", TELLING)
    entry = {"http_headers_helper": str(helper), "http_headers_helper_env_vars": ["SET", "UNSET"]}
    if WINDOWS:
        # Codex gives variables only to an .exe file.
        await check_against_codex(box, {"a": ({"url": web.url, **entry}, "header-helper")})
        assert "script-as-command" in command(box, "check").stdout
    else:
        assert (await headers_sent(box, web, entry))["x-set"] == "variable"


async def test_broken_helpers(box, web):
    box.write("project/token", TOKEN)
    helpers = {
        "fails": box.script("fails", EXPIRED),
        "missing": "no-such-helper",
        "no-json": box.script("no-json", "print(open('token').read())"),
        "number": printing(box, '{"X-A": 1}'),
        "reserved": printing(box, '{"Origin": "x"}'),
        "twice": printing(box, '{"X-A": "1", "x-a": "2"}'),
        "floods": box.script("floods", "while True: print('y' * 1000)"),
    }
    cases = {
        name: ({"url": web.url, "http_headers_helper": helper}, "header-helper")
        for name, helper in helpers.items()
    }
    results = await check_against_codex(box, cases)
    assert contains_values(results["fails"].message, 2, "<secret> has expired")
    assert TOKEN not in repr(results)


async def test_a_proxy_from_the_env_file(box, web, closed_url):
    box.write("home/.env", f"HTTP_PROXY={web.url}\n")
    await check_against_codex(box, {"proxied": ({"url": closed_url}, None)})
    box.env["no_proxy"] = "localhost, 127.0.0.0/8"
    await check_against_codex(box, {"direct": ({"url": closed_url}, "refused")})


async def test_the_session_is_ended(box, web):
    assert (await probe(target(box, {"url": web.url}))).ok
    method, headers = web.requests[-1]
    assert (method, headers["mcp-session-id"]) == ("DELETE", "one")
