"""An HTTP MCP server on loopback that misbehaves in the ways its path names."""

import contextlib
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.probe.awkward_stdio import answer

EVENTS = "text/event-stream"


class Handler(BaseHTTPRequestHandler):
    # A TLS greeting has no line end to wait for.
    timeout = 3

    def do_GET(self):
        if urlsplit(self.path).path == "/sse":
            self.reply(200, b"event: endpoint\ndata: /messages\n\n", EVENTS)
        else:
            self.reply(404)

    def do_DELETE(self):
        self.server.requests.append(("DELETE", self.headers))
        self.reply(200)

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((message.get("method"), self.headers))
        url = urlsplit(self.path)
        options = dict(parse_qsl(url.query))
        if url.path == "/sse":
            self.reply(405)
        elif url.path == "/status" and options.get("on") in (None, message.get("method")):
            options.pop("on", None)
            self.reply(int(options.pop("code")), b"Not today", "text/plain", **options)
        elif url.path == "/redirect":
            self.reply(302, Location=self.server.redirect)
        elif url.path == "/page":
            self.reply(200, b"<html></html>", "text/html")
        elif url.path == "/hang":
            self.server.closing.wait()
        elif url.path == "/bomb":
            self.reply(200, gzip.compress(b" " * 40_000_000), **{"Content-Encoding": "gzip"})
        elif url.path == "/flood":
            self.reply(200, kind=options["type"])
            while True:
                self.wfile.write(options["text"].encode() * 4096)
        elif "id" not in message:
            self.reply(202)
        else:
            result = answer(message["method"], message.get("params", {}))
            error = {"code": -32601, "message": "No such method"}
            outcome = {"error": error} if result is None else {"result": result}
            body = json.dumps({"jsonrpc": "2.0", "id": message["id"], **outcome})
            self.reply(200, body.encode(), **{"Mcp-Session-Id": "one"})

    def reply(self, status, body=b"", kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Clients hang up on a flood, which is no error."""


@contextlib.contextmanager
def serving():
    """Yields the server; `requests` holds the method and headers of each message."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.closing = [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
