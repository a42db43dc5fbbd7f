"""A mock MCP registry on loopback. As a program, it prints its URL and serves until stdin ends."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


def entry(name, *ways, version="1.0.0", status="active", message="", **fields):
    """A row as a registry serves it. A way with a `url` is a remote."""
    server = {"name": name, "description": f"About {name}.", "version": version, **fields}
    for way in ways:
        server.setdefault("remotes" if "url" in way else "packages", []).append(way)
    official = {"status": status, "statusMessage": message, "isLatest": True}
    return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}}


def package(identifier, kind="npm", version="1.0.0", **fields):
    way = {"registryType": kind, "identifier": identifier, "version": version}
    return way | {"transport": {"type": "stdio"}} | fields


def remote(url, kind="streamable-http", **fields):
    return {"type": kind, "url": url, **fields}


SAMPLES = [
    entry("io.github.acme/clock", package("acme-clock", "pypi")),
    entry(
        "io.github.acme/notes-mcp",
        package(
            "@acme/notes-mcp",
            version="1.2.3",
            environmentVariables=[
                {"name": "NOTES_FOLDER", "description": "Where notes are kept", "isRequired": True},
                {"name": "NOTES_TOKEN", "isRequired": True, "isSecret": True},
            ],
        ),
        package("https://acme.example/notes.mcpb", "mcpb"),
        remote("http://127.0.0.1:9/mcp", headers=[{"name": "Authorization", "isSecret": True}]),
        version="1.2.3",
    ),
    entry("io.github.acme/old", package("acme-old"), status="deprecated", message="Use clock"),
    entry("io.github.acme/stream", remote("http://127.0.0.1:9/sse", "sse")),
]


class MockRegistry:
    """`with MockRegistry() as registry` serves `rows` at `registry.url`.

    `requests` are the paths that were asked for. Each of `script` answers one request first, as
    (status, headers, body), or None to leave it to `rows`, or "stall" never to answer.
    """

    def __init__(self, rows=SAMPLES, page_size=100):
        self.rows, self.page_size = list(rows), page_size
        self.requests, self.script = [], []
        self._closing = threading.Event()

    def __enter__(self):
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                registry.requests.append(self.path)
                scripted = registry.script.pop(0) if registry.script else None
                if scripted == "stall":
                    registry._closing.wait()
                    return
                status, headers, body = scripted or registry._answer(self.path)
                data = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(data)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, target):
        address = urlsplit(target)
        query = dict(parse_qsl(address.query))
        match [unquote(part) for part in address.path.split("/")[1:]]:
            case ["v0.1", "servers"]:
                latest = {row["server"]["name"]: row for row in self.rows}
                word, start = query.get("search", "").lower(), int(query.get("cursor", 0))
                rows = [row for name, row in latest.items() if word in name.lower()]
                end = start + min(int(query.get("limit", 30)), self.page_size)
                metadata = {"nextCursor": str(end)} if rows[end:] else {}
                return 200, {}, {"servers": rows[start:end], "metadata": metadata}
            case ["v0.1", "servers", name, "versions", version]:
                for row in reversed(self.rows):
                    server = row["server"]
                    if server["name"] == name and version in ("latest", server["version"]):
                        return 200, {}, row
        return 404, {}, {"detail": "Not found"}


if __name__ == "__main__":
    with MockRegistry() as served:
        print(served.url, flush=True)
        sys.stdin.read()
