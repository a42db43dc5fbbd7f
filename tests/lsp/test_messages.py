"""A request that is unknown, early, cancelled or has bad params gets an answer."""

import copy
import re
import tomllib

import msgspec
import pytest

from codex_mcp_ls.features.catalog import REQUESTS
from codex_mcp_ls.protocol.methods import PREFIX
from tests.support.pipe import framed, serving
from tests.support.registry import MockRegistry
from tests.wording import phrases

INVALID_REQUEST, NO_METHOD, INVALID_PARAMS = -32600, -32601, -32602
INTERNAL_ERROR, NOT_INITIALIZED, CANCELLED = -32603, -32002, -32800
CONFIG = '[mcp_servers.a] # é😀\ncommand = "no-such-command"\n'
ODD = [
    None,
    True,
    -1,
    2**31 - 1,
    2**64,
    1.5,
    "",
    "word",
    "\0",
    "file:///\0",
    "file://[",
    [],
    [1],
    {},
    {"a": 1},
]
AT = {"line": 0, "character": 13}
SPAN = {"start": AT, "end": AT}


@pytest.fixture
def pipe(box):
    box.write(box.config, CONFIG)
    with MockRegistry() as registry, serving(box) as pipe:
        pipe.initialize(registryUrl=registry.url)
        pipe.open(box.config, CONFIG)
        yield pipe
        assert pipe.status()["loads"]


def code(answer):
    return answer.get("error", {}).get("code")


def spoiled(value):
    """The value with each odd one in each place, and with each key missing."""
    yield from copy.deepcopy(ODD)
    if isinstance(value, list):
        yield from ([item] for item in spoiled(value[0])) if value else ()
    for key in value if isinstance(value, dict) else ():
        yield {name: item for name, item in value.items() if name != key}
        yield from (value | {key: item} for item in spoiled(value[key]))


def test_an_unknown_method_and_params_that_look_like_a_message(pipe):
    assert code(pipe.request("no/such")) == NO_METHOD
    assert code(pipe.request("codexMcp/noSuch")) == NO_METHOD
    assert code(pipe.request("codexMcp/status", {"jsonrpc": "2.0", "method": "exit"})) is None


def test_bad_params_are_named(pipe):
    error = pipe.request("codexMcp/setEnabled", {"name": "a", "enabled": "false"})["error"]
    assert (error["code"], "enabled" in error["message"]) == (INVALID_PARAMS, True)
    error = pipe.request("textDocument/hover", {"position": "sk-secret"})["error"]
    assert (error.keys(), error["code"]) == ({"code", "message"}, INVALID_PARAMS)
    assert "textDocument/hover" in error["message"] and "sk-secret" not in error["message"]


def test_wrong_params_for_every_standard_request(pipe, box):
    file = {"textDocument": {"uri": box.config.as_uri()}}
    run = {"uri": box.config.as_uri(), "method": "codexMcp/status", "params": {}}
    requests = [
        *((name, file | {"position": AT}) for name in ("completion", "hover", "definition")),
        ("prepareRename", file | {"position": AT}),
        ("rename", file | {"position": AT, "newName": "b"}),
        ("documentSymbol", file),
        ("codeLens", file),
        ("codeAction", file | {"range": SPAN, "context": {"diagnostics": [], "only": ["source"]}}),
    ]
    requests = [(f"textDocument/{name}", params) for name, params in requests] + [
        ("workspace/executeCommand", {"command": "codexMcp.run", "arguments": [run]}),
        (
            "workspace/executeCommand",
            {
                "command": "codexMcp.afterEdit",
                "arguments": [{"save": [["u", "r", "1"]], "store": ""}],
            },
        ),
    ]
    failures = [
        (method, params)
        for method, sound in requests
        for params in spoiled(sound)
        if code(pipe.request(method, params)) == INTERNAL_ERROR
    ]
    assert failures == []


def test_wrong_params_for_every_request_of_ours(pipe, box):
    failures = []
    for name, request in REQUESTS.items():
        fields = msgspec.structs.fields(request.params)
        samples = {str: "a", bool: True}
        sound = {f.encode_name: samples.get(f.type) for f in fields if f.required}
        variants = [sound | {field.encode_name: odd} for field in fields for odd in ODD]
        for params in ODD + variants:
            if code(pipe.request(PREFIX + name, params)) == INTERNAL_ERROR:
                failures.append((name, params))
            box.write(box.config, CONFIG)
    assert failures == []


def test_wrong_params_for_every_notification(pipe, box):
    item = {"uri": box.config.as_uri(), "version": 2}
    folder = {"uri": box.bin.as_uri(), "name": "bin"}
    for method, sound in {
        "textDocument/didOpen": {"textDocument": item | {"languageId": "toml", "text": CONFIG}},
        "textDocument/didChange": {
            "textDocument": item,
            "contentChanges": [{"text": "x", "range": SPAN}],
        },
        "textDocument/didSave": {"textDocument": item},
        "textDocument/didClose": {"textDocument": item},
        "workspace/didChangeConfiguration": {"settings": {"codexMcp": {"codexPath": ""}}},
        "workspace/didChangeWatchedFiles": {"changes": [{"uri": item["uri"], "type": 1}]},
        "workspace/didChangeWorkspaceFolders": {"event": {"added": [folder], "removed": [folder]}},
        "window/workDoneProgress/cancel": {"token": 1},
        "$/cancelRequest": {"id": 1},
        "$/setTrace": {"value": "off"},
        "initialized": {},
    }.items():
        for params in spoiled(sound):
            pipe.notify(method, params)
            assert pipe.status()["data"]
            # pygls fails on a document or folder that it was never given, and we log that.
            operations = re.findall(f"{phrases.INTERNAL_ERROR} `(.*?)`", box.read_error_log())
            assert set(operations) <= {"pygls"}, (method, params)
    assert operations
    box.expects_internal_errors = True
    box.write("server.log", "")


def test_half_a_surrogate_pair_keeps_the_buffer_in_step(pipe, box):
    pipe.open(
        box.config, 'x = ["\ud800", "\\ud800 😀"]\nmcp_servers.b = { name = "\udc00", typo = 1 }'
    )
    pipe.status()
    published = [n["params"] for n in pipe.notifications if "publishDiagnostics" in n["method"]]
    starts = [diagnostic["range"]["start"] for diagnostic in published[-1]["diagnostics"]]
    assert {"line": 1, "character": 30} in starts


def test_cancelled_and_repeated_ids_are_each_answered(pipe):
    probe = {"id": 1, "method": "codexMcp/probe", "params": {"name": "a"}}
    cancel = {"method": "$/cancelRequest", "params": {"id": 1}}
    pipe.write(b"".join(map(framed, (cancel, probe, cancel, cancel))))
    assert code(pipe.answer()) in (CANCELLED, None)
    pipe.write(framed(probe) * 2)
    assert [pipe.answer()["result"]["ok"] for _ in range(2)] == [False, False]


def test_requests_out_of_order(box):
    with serving(box) as pipe:
        assert code(pipe.request("codexMcp/status")) == NOT_INITIALIZED
        assert code(pipe.request("shutdown")) == NOT_INITIALIZED
        pipe.open(box.config, "")
        for params in (None, [], {"capabilities": 5}):
            assert code(pipe.request("initialize", params)) == INVALID_PARAMS
        pipe.initialize()
        assert code(pipe.request("initialize", {"capabilities": {}})) == INVALID_REQUEST
        assert code(pipe.request("shutdown")) is None
        pipe.notify("exit")
    assert pipe.process.returncode == 0


def test_an_empty_list_is_one_and_else_stands_for_luas_empty_table(pipe, box):
    pipe.request("codexMcp/saveSet", {"name": "none", "servers": []})
    assert tomllib.loads(box.read("home/mcp-sets.toml"))["sets"] == {"none": []}
    added = pipe.request("codexMcp/add", {"name": "b", "command": ["b"], "env": []})
    assert added["result"]["outcome"] == "saved"


def test_a_digest_that_is_no_number_is_a_bad_param(pipe):
    command = {"command": "codexMcp.afterEdit", "arguments": [{"save": [["u", "r", "word"]]}]}
    assert code(pipe.request("workspace/executeCommand", command)) == INVALID_PARAMS
