"""One blocking client for every process, so that each pays the same for the measuring."""

import itertools
import subprocess

import msgspec

# Keeps Taplo from fetching schema catalogs.
_SETTINGS = {"schema": {"enabled": True, "catalogs": [], "links": False}}


class Process:
    """JSON-RPC with one message a line, as Codex's app server speaks it."""

    def __init__(self, box, *argv):
        self.process = subprocess.Popen(
            [str(word) for word in argv],
            cwd=box.project,
            env=box.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._ids = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def notify(self, method, params=None):
        self._send({"method": method, "params": params})

    def call(self, method, params=None):
        request_id = next(self._ids)
        self._send({"id": request_id, "method": method, "params": params})
        answer = self.wait(lambda m: m.get("id") == request_id and "method" not in m)
        assert "error" not in answer, answer
        return answer["result"]

    def wait(self, matches):
        while not matches(message := msgspec.json.decode(self._read())):
            if "id" in message and "method" in message:
                self._answer(message)
        return message

    def _send(self, message):
        self.process.stdin.write(self._frame(msgspec.json.encode({"jsonrpc": "2.0"} | message)))
        self.process.stdin.flush()

    def _frame(self, body):
        return body + b"\n"

    def _read(self):
        return self.process.stdout.readline()

    def _answer(self, request):
        pass


class AppServer(Process):
    """A private app server of Codex, after its handshake."""

    def __init__(self, box, codex):
        super().__init__(box, codex, "app-server")
        self.call("initialize", {"clientInfo": {"name": "benchmark", "version": "1"}})
        self.notify("initialized")


class LanguageServer(Process):
    """Any language server, after its handshake. The one document is the user's config."""

    def __init__(self, box, *argv):
        super().__init__(box, *argv)
        self.uri, self._versions = box.config.as_uri(), itertools.count(1)
        folder = {"uri": box.project.as_uri(), "name": "project"}
        capabilities = {
            "workspace": {"configuration": True},
            "textDocument": {
                "publishDiagnostics": {},
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
            },
        }
        params = {"processId": None, "rootUri": folder["uri"], "workspaceFolders": [folder]}
        sync = self.call("initialize", params | {"capabilities": capabilities})["capabilities"][
            "textDocumentSync"
        ]
        self._is_incremental = (sync["change"] if isinstance(sync, dict) else sync) == 2
        self.notify("initialized", {})

    def open(self, text):
        self.lines = text.splitlines(keepends=True)
        item = {
            "uri": self.uri,
            "languageId": "toml",
            "version": next(self._versions),
            "text": text,
        }
        self.notify("textDocument/didOpen", {"textDocument": item})

    def line_change(self, line, text):
        """The params that replace one line, in the form that this server asked for."""
        self.lines[line] = text
        span = {"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}}
        change = (
            {"range": span, "text": text} if self._is_incremental else {"text": "".join(self.lines)}
        )
        document = {"uri": self.uri, "version": next(self._versions)}
        return {"textDocument": document, "contentChanges": [change]}

    def diagnostics(self, naming=""):
        """Wait for the diagnostics that mention a word, so that stale ones do not count."""
        self.wait(
            lambda m: (
                m.get("method") == "textDocument/publishDiagnostics"
                and (not naming or any(naming in d["message"] for d in m["params"]["diagnostics"]))
            )
        )

    def _frame(self, body):
        return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)

    def _read(self):
        length = 0
        while line := self.process.stdout.readline().strip():
            length = int(line.split()[1]) if line.lower().startswith(b"content-length") else length
        return self.process.stdout.read(length)

    def _answer(self, request):
        is_settings = request["method"] == "workspace/configuration"
        result = [_SETTINGS for _ in request["params"]["items"]] if is_settings else None
        self._send({"id": request["id"], "result": result})
