"""A script that plays a stdio server's recorded output to Codex, to spare it a second start.

The argument is a file with a list of launches. Each is whether it worked, and the bytes that
followed each request, by the request's id and method. If Codex asks for anything else, a file
beside it says so.
"""

import json
import marshal
import sys

STRAYED = ".strayed"


def play(path: str) -> None:
    with open(path, "rb") as file:
        launches: list[tuple[bool, dict[str, bytes]]] = marshal.load(file)
    worked, replies = True, None
    for line in sys.stdin.buffer:
        message = json.loads(line)
        if "id" not in message or "method" not in message:
            continue
        request = f"{message['id']} {message['method']}"
        if replies is None:
            worked, replies = next((one for one in launches if request in one[1]), (True, {}))
        if request not in replies:
            open(path + STRAYED, "w").close()
            return
        sys.stdout.buffer.write(replies.pop(request))
        sys.stdout.buffer.flush()
        if not replies and not worked:
            return


if __name__ == "__main__":
    play(sys.argv[1])
