"""Seeded scripts for servers with odd schemas, names, handshakes and results."""

from tests.probe.scripts import DISCOVERED, DONE, GREETING, script, taking, tool

WRONG = (None, True, 3, -1, 1.5, "text", [], ["a"], [1], [{"type": "string"}], {}, {"a": 1})
KEYWORDS = """type description enum const required items prefixItems properties minItems encrypted
additionalProperties anyOf oneOf allOf $ref $defs definitions format default title minimum not
pattern examples nullable maxItems""".split()
NAMES = ("a-b", "a_b", "a.b", "two words", "é", "Good", "9", "long_" * 30, "long_" * 30 + "er")
METAS = (["app"], ["model"], ["app", "model"], [], "app", [1], None)
HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint", "title")
TOOL_KEYS = ("description", "title", "annotations", "outputSchema", "icons", "_meta", "execution")
JSON, EVENTS = "application/json", "text/event-stream"
ACKS = (
    [200, JSON, '{"status":"ok"}'],
    [200, JSON, "null"],
    [200, JSON],
    [200, "text/html"],
    [200],
    [200, EVENTS],
    [200, JSON, '{"jsonrpc":"2.0","id":9,"result":{}}'],
    [200, JSON, '{"jsonrpc":"2.0","id":null,"result":{}}'],
    [200, JSON, '{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"no"}}'],
    [201, "text/plain", "made"],
    [202, "text/plain", "Accepted"],
    [204],
    [400, JSON, '{"error":"unknown method"}'],
)
BLOCKS = (
    {"type": "text", "text": "words"},
    {"type": "image", "data": "AAAA", "mimeType": "image/png"},
    {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
    {"type": "resource", "resource": {"uri": "file:///a", "text": "words"}},
    {"type": "resource", "resource": {"uri": "file:///a"}},
    {"type": "resource_link", "uri": "file:///a", "name": "a"},
    {"type": "json", "json": {}},
)


def random_script(random, is_http):
    tools = [_tool(random, number) for number in range(random.randint(3, 6))]
    made = script(tool("good"), *tools)
    if random.random() < 0.3:
        made["tools/call"] = _result(random)
    if random.random() < 0.5:
        random.choice(_HTTP_TWISTS if is_http else _STDIO_TWISTS)(random, made)
    return made


def _spoilt(random, value, keys=()):
    """A copy of an object with one member gone or of another type."""
    key = random.choice([*value, *keys])
    rest = {name: member for name, member in value.items() if name != key}
    return rest if random.random() < 0.2 else rest | {key: random.choice(WRONG)}


def _schema(random, depth=0):
    def inner():
        return _schema(random, depth + 1)

    plain = (
        lambda: {"type": random.choice(["string", "integer", "any", ["string", "null"], "null"])},
        lambda: {"enum": ["a", 1], "description": "One of them"},
        lambda: {"$ref": random.choice(["#/$defs/a", "#/definitions/b", "#/$defs/gone", "#"])},
        lambda: {"description": "Anything"},
    )
    nested = (
        lambda: {"type": "array", "items": inner()},
        lambda: taking(x=inner(), y=inner()) | {"required": ["x"]},
        lambda: {"additionalProperties": inner()},
        lambda: {random.choice(["anyOf", "oneOf", "allOf"]): [inner(), inner()]},
    )
    schema = random.choice(plain + nested * (depth < 3))()
    return _spoilt(random, schema, KEYWORDS) if random.random() < 0.2 else schema


def _tool(random, number):
    schema = taking(p=_schema(random), q=_schema(random))
    if random.random() < 0.4:
        schema |= {"$defs": {"a": _schema(random)}, "definitions": {"b": _schema(random)}}
    if random.random() < 0.25:
        schema = random.choice([_spoilt(random, schema, KEYWORDS), _schema(random)])
    made = tool(random.choice(NAMES) if random.random() < 0.25 else f"t{number}", schema)
    if random.random() < 0.1:
        made["_meta"] = {"ui": {"visibility": random.choice(METAS)}}
    return made


def _result(random):
    block = random.choice(BLOCKS)
    return random.choice(
        [
            {"result": {"content": [block]}},
            {"result": {"content": [_spoilt(random, block, ["annotations", "_meta"])]}},
            {"result": _spoilt(random, DONE, ["isError", "structuredContent", "_meta"])},
            {"result": random.choice([{}, {"structuredContent": {"a": 1}}, {"answer": 42}])},
            {"result": DONE | {"isError": True}},
            {"error": {"code": -32000, "message": "boom"}},
        ]
    )


def _odd_greeting(random, made):
    greeting = random.choice(
        [
            _spoilt(random, GREETING, ["instructions", "_meta", "extra"]),
            GREETING | {"serverInfo": _spoilt(random, GREETING["serverInfo"], ["title", "icons"])},
            GREETING
            | {"capabilities": _spoilt(random, {"tools": {}}, ["logging", "experimental"])},
            GREETING | {"capabilities": {"tools": {"listChanged": random.choice(WRONG)}}},
            GREETING | {"protocolVersion": random.choice(["2024-11-05", "1.0", "2025-11-25"])},
        ]
    )
    made["initialize"] = {"result": greeting}


def _odd_list(random, made):
    listed = made["tools/list"]["result"]
    odd = random.choice(
        [
            _spoilt(random, tool("odd"), TOOL_KEYS),
            tool("odd", annotations={random.choice(HINTS): random.choice(WRONG)}),
        ]
    )
    twisted = listed | {"tools": [*listed["tools"], odd]}
    spoilt = _spoilt(random, listed, ["_meta", "ttlMs", "cacheScope", "resultType"])
    made["tools/list"] = {"result": random.choice([twisted, twisted, spoilt])}


def _discovering(random, made):
    reply = random.choice([DISCOVERED, _spoilt(random, DISCOVERED, ["instructions"])])
    made["server/discover"] = {"result": reply}


def _odd_output(random, made):
    made |= random.choice(
        [
            {"before": "Starting\n"},
            {"before": '{"level": "info"}\n'},
            {"before": "Content-Length: LENGTH\r\n\r\n"},
            {"after": "\r\n\n"},
            {"quotes_ids": True},
            {"exit_on": random.choice(["server/discover", "initialize", "tools/list"])},
        ]
    )


def _odd_ack(random, made):
    made["ack"] = random.choice(ACKS)


def _odd_type(random, made):
    made["type"] = random.choice([EVENTS, f"{JSON}; charset=utf-8", "text/plain"])


_STDIO_TWISTS = (_odd_greeting, _odd_list, _discovering, _odd_output)
_HTTP_TWISTS = (_odd_greeting, _odd_list, _odd_ack, _odd_ack, _odd_type)
