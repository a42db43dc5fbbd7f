"""A stand-in for the model provider, so that the real Codex can run turns offline."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler

from tests.support.mcp_http import LoopbackServer


def say(text):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "id": "m1", "content": content}


def call(name, arguments, namespace=None):
    item = {"type": "function_call", "call_id": uuid.uuid4().hex, "name": name}
    item["arguments"] = json.dumps(arguments)
    return item | ({"namespace": namespace} if namespace else {})


class MockProvider(LoopbackServer):
    """Records `requests`, and answers each with the next (gate, item) of `script`, or "ok"."""

    def __init__(self):
        super().__init__(_Handler)
        self.requests, self.script = [], []
        self.base_url = self.origin + "/v1"

    def queue(self, item, held=False):
        """Script one answer. A held one waits until the returned event is set."""
        gate = threading.Event()
        if not held:
            gate.set()
        self.script.append((gate, item))
        return gate


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        item = say("ok")
        # The terminal UI also asks for a thread title, as structured output.
        if "format" not in (body.get("text") or {}):
            self.server.requests.append(body)
            if self.server.script:
                gate, item = self.server.script.pop(0)
                gate.wait()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in (
            {"type": "response.created", "response": {"id": "r1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "r1"}},
        ):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
