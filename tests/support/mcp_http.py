"""A streamable-HTTP MCP server on loopback that records its requests."""

import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.mcp_stdio import reply


class LoopbackServer(ThreadingHTTPServer):
    """Serves from a thread for the length of a `with` block."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up on a slow answer, which is no error."""


class HttpFixture(LoopbackServer):
    """`auth` is None, "deny" (a bare 401) or "oauth" (a login that approves everyone).

    `seen` holds "VERB /path mcp-method" for each request, and `headers` its headers.
    `tokens` holds the bearer tokens that "oauth" accepts, and `logins` each login's query.
    """

    def __init__(self, delay=0, auth=None):
        super().__init__(_Handler)
        self.delay, self.auth = delay, auth
        self.seen, self.headers, self.logins, self.tokens = [], [], [], set()
        self.registers_clients = True
        self.url = self.origin + "/mcp"

    def entry(self, name, extra=""):
        """The config.toml table for this server."""
        return f'[mcp_servers.{json.dumps(name)}]\nurl = "{self.url}"\n{extra}\n'


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=None, headers=None):
        data = b"" if body is None else json.dumps(body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        self.send_response(status)
        for key, value in (usual | (headers or {})).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        server, url = self.server, urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        request = json.loads(raw) if raw.startswith(b"{") else {}
        server.seen.append(f"{self.command} {url.path} {request.get('method', '')}".strip())
        server.headers.append({key.lower(): value for key, value in self.headers.items()})
        time.sleep(server.delay)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if url.path != "/mcp":
            self.oauth(url, request) if server.auth == "oauth" else self.answer(404)
        elif server.auth == "deny":
            self.answer(401)
        elif server.auth and token not in server.tokens:
            metadata = f"{server.origin}/.well-known/oauth-protected-resource/mcp"
            self.answer(401, headers={"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"'})
        elif self.command != "POST":
            self.answer(405)
        elif "id" not in request:
            self.answer(202)
        else:
            self.answer(200, reply(request, "http"))

    do_GET = do_DELETE = do_POST

    def oauth(self, url, request):
        origin = self.server.origin
        if "oauth-protected-resource" in url.path:
            self.answer(200, {"resource": self.server.url, "authorization_servers": [origin]})
        elif "oauth-authorization-server" in url.path:
            metadata = {
                "issuer": origin,
                "authorization_endpoint": f"{origin}/authorize",
                "token_endpoint": f"{origin}/token",
                "registration_endpoint": f"{origin}/register",
                "response_types_supported": ["code"],
                "code_challenge_methods_supported": ["S256"],
            }
            if not self.server.registers_clients:
                del metadata["registration_endpoint"]
            self.answer(200, metadata)
        elif url.path == "/register":
            self.answer(201, request | {"client_id": "mock-client"})
        elif url.path == "/authorize":
            query = dict(parse_qsl(url.query))
            self.server.logins.append(query)
            grant = urlencode({"code": "mock-code", "state": query["state"]})
            self.answer(302, headers={"Location": f"{query['redirect_uri']}?{grant}"})
        elif url.path == "/token":
            self.server.tokens.add(token := "mock-" + secrets.token_hex(4))
            self.answer(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600})
        else:
            self.answer(404)
