"""A stdio MCP server that misbehaves in the ways its arguments name.

`LOG` names a file that gets one line for each launch and each message.
"""

import json
import os
import signal
import subprocess
import sys
import time

MODES = dict(word.partition("=")[::2] for word in sys.argv[1:])
TOOL = {"name": "echo", "inputSchema": {"type": "object"}}
OFFERS = {
    "resources/list": {"resources": [{"name": "notes", "uri": "file:///notes"}]},
    "prompts/list": {"prompts": [{"name": "greet"}]},
}


def log(**event):
    if "LOG" in os.environ:
        with open(os.environ["LOG"], "a") as file:
            print(json.dumps(event), file=file)


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def leave_a_child():
    """The child inherits our pipes, and only SIGKILL ends it."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sleep = ["sleep", "120"]
    if sys.platform == "win32":
        sleep = [sys.executable, "-IS", "-c", "import time; time.sleep(120)"]
    child = subprocess.Popen(sleep, start_new_session=MODES["child"] == "setsid")
    log(pid=child.pid)


def flood(kind):
    stream = sys.stderr if kind == "stderr" else sys.stdout
    text = {
        "notifications": '{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}\n',
        "requests": '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n',
        "unbroken": "x",
    }.get(kind, "y\n")
    while True:
        stream.write(text * 4096)


def tools(cursor):
    if "tools" in MODES:
        return json.loads(MODES["tools"])
    if "count" in MODES:
        return {"tools": [TOOL | {"name": f"t{n}"} for n in range(int(MODES["count"]))]}
    if "same-cursor" in MODES:
        return {"tools": [TOOL], "nextCursor": "again"}
    page = int(cursor or 0)
    listed = {"tools": [TOOL | {"name": f"echo{page or ''}"}]}
    return listed | ({"nextCursor": str(page + 1)} if page + 1 < int(MODES.get("pages", 1)) else {})


def answer(method, params):
    """The result, or None for a method that we do not have."""
    if method == "server/discover":
        return json.loads(MODES.get("discover", "null"))
    if method == "initialize":
        usual = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
            "serverInfo": {"name": "awkward", "version": "1"},
        }
        changed = usual | json.loads(MODES.get("initialize", "{}"))
        return {key: value for key, value in changed.items() if value is not None}
    if method == "tools/list":
        return tools(params.get("cursor"))
    if method == "tools/call" and params["name"] == "echo":
        return params["arguments"]
    return OFFERS.get(method)


def main():
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    log(pid=os.getpid(), cwd=os.getcwd(), environment=dict(os.environ))
    if "child" in MODES:
        leave_a_child()
    print(MODES.get("stderr", ""), end="", file=sys.stderr, flush=True)
    print(MODES.get("stdout", ""), end="", flush=True)
    if "exit" in MODES:
        sys.exit(int(MODES["exit"]))
    if "flood" in MODES:
        flood(MODES["flood"])
    time.sleep(float(MODES.get("sleep", 0)))
    for line in sys.stdin:
        message = json.loads(line)
        log(message=message)
        method = message.get("method")
        if method is None or "id" not in message or method == MODES.get("ignore"):
            continue
        if method == MODES.get("die"):
            sys.exit(3)
        if method == MODES.get("ask"):
            send(id="question", method="ping")
            log(message=json.loads(sys.stdin.readline()))
        result = (
            None if method == MODES.get("refuse") else answer(method, message.get("params", {}))
        )
        if result is None:
            error = {"code": -32601, "message": "No such method"}
            send(id=message["id"], error=error | json.loads(MODES.get("error", "{}")))
        else:
            send(id=message["id"], result=result)


if __name__ == "__main__":
    main()
