"""A language server on a bare pipe, for sending what no client library would."""

import contextlib
import json
import queue
import subprocess
import threading

from tests.support.daemon import PATIENCE
from tests.support.sandbox import COMMAND


def framed(body, length=None):
    body = body if isinstance(body, bytes) else json.dumps({"jsonrpc": "2.0"} | body).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(body) if length is None else length, body)


class Pipe:
    def __init__(self, box, process):
        self.box, self.process = box, process
        self.notifications = []
        self._answers, self._last_id = queue.Queue(), 1000
        threading.Thread(target=self._listen, daemon=True).start()

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def notify(self, method, params=None):
        self.write(framed({"method": method, "params": params}))

    def answer(self):
        return self._answers.get(timeout=PATIENCE)

    def request(self, method, params=None):
        self._last_id += 1
        self.write(framed({"id": self._last_id, "method": method, "params": params}))
        answer = self.answer()
        assert answer["id"] == self._last_id, answer
        return answer

    def initialize(self, **options):
        params = {"capabilities": {}, "rootUri": self.box.project.as_uri()}
        self.request("initialize", params | ({"initializationOptions": options} if options else {}))
        self.notify("initialized", {})

    def open(self, path, text):
        item = {"uri": path.as_uri(), "languageId": "toml", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def status(self):
        return self.request("codexMcp/status")["result"]

    def _listen(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass  # The other headers.
            message = json.loads(self.process.stdout.read(int(header.split()[1])))
            (self.notifications.append if "method" in message else self._answers.put)(message)


@contextlib.contextmanager
def serving(box, wrapper=()):
    """Fails if the server logged anything."""
    with open(box.root / "server.log", "w") as log:
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        process = subprocess.Popen(
            [*wrapper, *COMMAND, "serve"], env=box.env, cwd=box.root, **streams
        )
        try:
            yield Pipe(box, process)
            process.stdin.close()
            process.wait(PATIENCE)
        finally:
            process.kill()
            process.wait()
    assert box.read("server.log") == ""
