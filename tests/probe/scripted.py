"""A server that says what its script says, on stdio or over HTTP.

Usage: python -IS scripted.py SCRIPT.json

A script maps a method to the members of its reply. `before` and `after` are text around each reply
on stdout, `exit_on` is a method that ends the process, and `log` a file that gets each method.
"""

import json
import sys

NO_SUCH_METHOD = {"error": {"code": -32601, "message": "No such method"}}


def reply(script, request):
    """The text of the reply, or None for a notification."""
    if "log" in script:
        with open(script["log"], "a") as log:
            print(request.get("method"), file=log)
    if "id" not in request or "method" not in request:
        return None
    members = script.get(request["method"], NO_SUCH_METHOD)
    request_id = str(request["id"]) if script.get("quotes_ids") else request["id"]
    return json.dumps({"jsonrpc": "2.0", "id": request_id} | members)


def main(path):
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    with open(path) as file:
        script = json.load(file)
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("method") == script.get("exit_on", ""):
            sys.exit(3)
        if text := reply(script, request):
            before = script.get("before", "").replace("LENGTH", str(len(text)))
            print(before + text, end=script.get("after", "\n"), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
