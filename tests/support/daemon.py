"""A real Codex app server with a user working in it, and a fake for versions we cannot install."""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import Future

import anyio
import psutil
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect, unix_connect
from websockets.sync.server import serve, unix_serve

from codex_mcp_ls.system import WINDOWS
from tests.support.provider import MockProvider, call, say
from tests.support.sandbox import CODEX

# Python starts several times more slowly under Wine.
SLOWNESS = 4 if WINDOWS else 1
PATIENCE = 30 * SLOWNESS
SOCKET = "app-server-control/app-server-control.sock"
OFFLINE_CONFIG = """\
check_for_update_on_startup = false
mcp_oauth_credentials_store = "file"
analytics.enabled = false
features.plugins = false
"""


def wait_until(condition):
    """Block until the condition gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true"
        time.sleep(0.01)
    return value


async def eventually(condition):
    """As `wait_until`, while the event loop runs."""
    with anyio.fail_after(PATIENCE):
        while not (value := condition()):
            await anyio.sleep(0.01)
    return value


def kill_tree(pid):
    """End a process that leads a session, with the others in its group."""
    if not WINDOWS:
        return os.killpg(pid, signal.SIGKILL)
    leader = psutil.Process(pid)
    for process in (leader, *leader.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            process.kill()
    return None


class RunningCodex:
    """Write a config that begins with `base_config`, then enter the `with` block.

    With a token it listens on ws:// at `url`; without, on the daemon's socket, or under
    Wine behind `socket_stand_in`.
    The socket is back-dated unless `fresh` is set, so that a guest need not wait.
    `prefix` goes before its command, as tests.support.isolation gives one.
    """

    def __init__(self, box, token=None, fresh=False, experimental=False, prefix=()):
        self._capabilities = {"capabilities": {"experimentalApi": True}} if experimental else {}
        self.box, self.token, self.fresh, self._prefix = box, token, fresh, prefix
        self.provider = MockProvider()
        self.socket = box.home / SOCKET
        self.url = f"ws://127.0.0.1:{_free_port()}" if token or WINDOWS else "unix://"
        self.process = None
        self.base_config = (
            f'model = "mock-model"\nmodel_provider = "mock"\n{OFFLINE_CONFIG}'
            f'[model_providers.mock]\nname = "mock"\nbase_url = "{self.provider.base_url}"\n'
            f'wire_api = "responses"\n{box.trust}'
        )

    def __enter__(self):
        self.provider.__enter__()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.provider.__exit__()
        if self.socket.is_symlink():
            # Codex keeps the real socket and its lock outside the home.
            for suffix in ("", ".lock"):
                self.socket.resolve().with_suffix(suffix).unlink(missing_ok=True)

    def start(self):
        argv = [*self._prefix, CODEX, "app-server", "--listen", self.url]
        if self.token:
            token_file = self.box.write("token", self.token)
            argv += ["--ws-auth", "capability-token", "--ws-token-file", token_file]
        self.process = subprocess.Popen(
            argv,
            env=self.box.env,
            cwd=self.box.project,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.events, self._pending, self._ids = [], {}, itertools.count(1)
        self._closing = contextlib.ExitStack()
        self._websocket = wait_until(self._connect)
        threading.Thread(target=self._read, daemon=True).start()
        hello = {"clientInfo": {"name": "the-user", "version": "1.2.3"}}
        self.call("initialize", hello | self._capabilities)
        self._websocket.send(json.dumps({"method": "initialized"}))
        if WINDOWS and not self.token:
            self.box.write(self.socket, self.url.rpartition(":")[2])
        if not self.token and not self.fresh:
            _backdate(self.socket)

    def kill(self):
        """End Codex abruptly, which leaves its socket behind."""
        if self.process.poll() is None:
            kill_tree(self.process.pid)
            self.process.wait()
        self._closing.close()

    def restart(self):
        self.kill()
        self.start()

    def respond(self, method, params=None):
        """The whole response, which may hold an error."""
        request_id = next(self._ids)
        self._pending[request_id] = future = Future()
        self._websocket.send(json.dumps({"id": request_id, "method": method, "params": params}))
        return future.result(PATIENCE)

    def call(self, method, params=None):
        response = self.respond(method, params)
        assert "error" not in response, response
        return response["result"]

    def start_thread(self, cwd=None, **params):
        # Any other sandbox makes Codex write trust for the folder into the config.
        params = {"cwd": str(cwd or self.box.project), "sandbox": "read-only"} | params
        return self.call("thread/start", params)["thread"]["id"]

    def turn(self, thread, text="hi"):
        """Run one whole turn."""
        self._await_end(self._begin_turn(thread, text))

    @contextlib.contextmanager
    def held_turn(self, thread):
        """The thread is in a turn for the length of the block."""
        gate = self.provider.queue(say("ok"), held=True)
        turn = self._begin_turn(thread)
        wait_until(lambda: not self.provider.script)
        try:
            yield
        finally:
            gate.set()
        self._await_end(turn)

    def turn_with_approval(self, thread):
        """Begin a turn that stops to ask the user. Gives the id of Codex's request."""
        arguments = {"cmd": "true", "sandbox_permissions": "require_escalated"}
        self.provider.queue(call("exec_command", arguments | {"justification": "May I?"}))
        turn = self._begin_turn(thread, approvalPolicy="on-request")
        return self._await_event(lambda e: "id" in e and e["params"].get("turnId") == turn)["id"]

    def turn_with_tool_approval(self, thread, server, tool):
        """Begin a turn that calls an MCP tool, and wait until Codex asks the user."""
        self.provider.queue(call(tool, {}, f"mcp__{server}"))
        turn = self._begin_turn(thread, approvalPolicy="on-request")
        self._await_event(lambda e: "id" in e and e["params"].get("turnId") == turn)

    def asks_before_calling(self, server, tool):
        """Whether a new thread asks the user before it lets the model call an MCP tool."""
        self.provider.script.clear()
        self.provider.queue(call(tool, {}, f"mcp__{server}"))
        thread = self.start_thread()
        self._begin_turn(thread, approvalPolicy="on-request")
        event = self._await_event(
            lambda e: (
                ("id" in e or e["method"] == "turn/completed")
                and e["params"].get("threadId") == thread
            )
        )
        return "id" in event

    def decline_tool(self, thread, server, tool):
        """Run a whole turn in which the user says no to an MCP tool."""
        self.turn_with_tool_approval(thread, server, tool)
        asked = [event for event in self.events if "id" in event][-1]
        self._websocket.send(json.dumps({"id": asked["id"], "result": {"action": "decline"}}))
        self._await_end(asked["params"]["turnId"])

    def awaits_approval(self, thread):
        status = self.call("thread/read", {"threadId": thread})["thread"]["status"]
        return "waitingOnApproval" in status.get("activeFlags", ())

    def tools_in_last_request(self):
        """The MCP tools that the model was last offered, as in {"mcp__notes__echo"}."""
        groups = [t for t in self.provider.requests[-1]["tools"] if t["type"] == "namespace"]
        names = {f"{group['name']}__{tool['name']}" for group in groups for tool in group["tools"]}
        return {name for name in names if name.startswith("mcp__")}

    def offered(self, thread):
        """Run a turn, and give the servers whose tools the model got."""
        self.turn(thread)
        return {name.split("__")[1] for name in self.tools_in_last_request()}

    def announcements(self, name):
        """How often a server was called ready: as a thread starts, and again at every reload."""
        updates = (e["params"] for e in self.events if "startupStatus" in e["method"])
        return sum((update["name"], update["status"]) == (name, "ready") for update in updates)

    def _begin_turn(self, thread, text="hi", **params):
        params |= {"threadId": thread, "input": [{"type": "text", "text": text}]}
        return self.call("turn/start", params)["turn"]["id"]

    def _await_end(self, turn):
        self._await_event(
            lambda e: e["method"] == "turn/completed" and e["params"]["turn"]["id"] == turn
        )

    def _await_event(self, matches):
        return wait_until(lambda: next(filter(matches, self.events), None))

    def _connect(self):
        assert self.process.poll() is None, "Codex exited"
        with contextlib.suppress(OSError):
            if self.url != "unix://":
                headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
                opening = connect(self.url, additional_headers=headers, proxy=None, max_size=None)
            else:
                opening = unix_connect(str(self.socket.resolve()), max_size=None)
            return self._closing.enter_context(opening)

    def _read(self):
        with contextlib.suppress(ConnectionClosed):
            for message in map(json.loads, self._websocket):
                if "method" in message:
                    self.events.append(message)
                else:
                    self._pending.pop(message["id"]).set_result(message)


class Refusal(Exception):
    """Raised by a FakeCodex handler as Refusal(code, message), to answer with an error."""


class FakeCodex:
    """A scripted app server on the daemon's socket.

    `handlers` maps a method to a function from params to a result. Each request has a thread of
    its own, so a handler may block. `threads` maps an id to a cwd; `received` holds every message.
    """

    def __init__(self, box, version="0.999.0", handlers=None):
        self.socket = box.home / SOCKET
        self.threads = {"thread-1": str(box.project)}
        self.received, self._clients = [], set()
        hello = {"userAgent": f"codex-tui/{version} (Linux)", "codexHome": str(box.home)}
        self.handlers = {
            "initialize": lambda _: hello,
            "thread/loaded/list": lambda _: {"data": list(self.threads), "nextCursor": None},
            "thread/read": lambda params: {"thread": self._thread(params["threadId"])},
            "config/mcpServer/reload": lambda _: {},
        } | (handlers or {})

    def __enter__(self):
        self.socket.parent.mkdir(exist_ok=True)
        if WINDOWS:
            self._server = serve(self._serve, "127.0.0.1", 0)
            self.socket.write_text(str(self._server.socket.getsockname()[1]))
        else:
            self._server = unix_serve(self._serve, str(self.socket))
            _backdate(self.socket)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        for client in list(self._clients):
            with contextlib.suppress(OSError):
                client.socket.shutdown(socket.SHUT_RDWR)
        self._server.shutdown()
        self.socket.unlink()

    def calls(self, method):
        """The params of each request for this method so far."""
        return [m.get("params") for m in self.received if m.get("method") == method]

    def send(self, frame):
        """Send every client a message, or text or bytes as they are."""
        for client in list(self._clients):
            client.send(json.dumps(frame) if isinstance(frame, dict) else frame)

    def _thread(self, thread):
        cwd, idle = self.threads[thread], {"type": "idle"}
        return {"id": thread, "cwd": cwd, "threadSource": "user", "status": idle}

    def _serve(self, client):
        self._clients.add(client)
        with contextlib.suppress(ConnectionClosed):
            for message in map(json.loads, client):
                self.received.append(message)
                if "id" in message and "method" in message:
                    threading.Thread(
                        target=self._answer, args=(client, message), daemon=True
                    ).start()
        self._clients.discard(client)

    def _answer(self, client, request):
        try:
            if request["method"] not in self.handlers:
                raise Refusal(-32600, f"Invalid request: unknown variant `{request['method']}`")
            answer = {"result": self.handlers[request["method"]](request.get("params"))}
        except Refusal as refusal:
            answer = {"error": dict(zip(("code", "message"), refusal.args, strict=True))}
        with contextlib.suppress(ConnectionClosed):
            client.send(json.dumps({"id": request["id"]} | answer))


def _backdate(path):
    os.utime(path, (time.time() - 60,) * 2)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
