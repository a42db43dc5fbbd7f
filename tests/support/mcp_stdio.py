"""A stdio MCP server that logs what happens to it.

Usage: python -S mcp_stdio.py NAME LOGFILE [ok | slow:SECONDS | gate:FILE | hang | crash]

`slow` delays the tool list, and `gate` holds it back until the file exists.
"""

import json
import os
import signal
import sys
import time


def stdio_entry(name, log, mode="ok", extra=""):
    """The config.toml table that starts this server."""
    args = ["-S", os.path.abspath(__file__), name, str(log), mode]
    return (
        f"[mcp_servers.{json.dumps(name)}]\n"
        f"command = {json.dumps(sys.executable)}\nargs = {json.dumps(args)}\n{extra}\n"
    )


def logged(log, name=None):
    """The (name, pid, event) lines so far. An event is spawn, eof, SIGTERM or an MCP method."""
    if not os.path.exists(log):
        return []
    with open(log) as file:
        lines = [tuple(json.loads(line)) for line in file]
    return [line for line in lines if name in (None, line[0])]


def spawned(log, name=None):
    """The id of every process that was started, oldest first."""
    return [pid for _, pid, event in logged(log, name) if event == "spawn"]


def reply(request, name):
    """The JSON-RPC response to one MCP request."""
    method, params = request["method"], request.get("params") or {}
    envelope = {"jsonrpc": "2.0", "id": request["id"]}
    if method == "initialize":
        result = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": name, "version": "1.0"},
        }
    elif method == "tools/list":
        result = {"tools": [_tool("echo", name, read_only=True), _tool("erase", name, False)]}
    elif method == "tools/call":
        arguments = params.get("arguments") or {}
        time.sleep(arguments.get("sleep", 0))
        text = f"{name} {params['name']}: {arguments.get('text')}"
        result = {"content": [{"type": "text", "text": text}]}
        match arguments.get("fail"):
            case "tool":
                result["isError"] = True
            case "protocol":
                return envelope | {"error": {"code": -32000, "message": text}}
            case "exit":
                os._exit(1)
    else:
        return envelope | {"error": {"code": -32601, "message": "method not found"}}
    return envelope | {"result": result}


def _tool(tool, server, read_only):
    return {
        "name": tool,
        "description": f"{tool.title()} from {server}",
        "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}},
        "annotations": {"readOnlyHint": read_only},
    }


def main(name, log_path, mode="ok"):
    def log(event):
        with open(log_path, "a") as file:
            file.write(json.dumps([name, os.getpid(), event]) + "\n")

    def terminate(*_):
        log("SIGTERM")
        os._exit(0)

    signal.signal(signal.SIGTERM, terminate)
    log("spawn")
    if mode == "crash":
        print("FIXTURE-STDERR: missing setting", file=sys.stderr)
        sys.exit(3)
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request or "method" not in request:
            continue
        log(request["method"])
        if mode == "hang":
            continue
        if mode.startswith("slow:") and request["method"] == "tools/list":
            time.sleep(float(mode.removeprefix("slow:")))
        if mode.startswith("gate:") and request["method"] == "tools/list":
            while not os.path.exists(mode.removeprefix("gate:")):
                time.sleep(0.02)
        print(json.dumps(reply(request, name)), flush=True)
    log("eof")


if __name__ == "__main__":
    main(*sys.argv[1:])
