"""An editor for tests: pytest-lsp's client, talking to a real server process."""

import asyncio
import contextlib
import json
import re
from urllib.request import url2pathname

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    default_converter,
)
from pygls.uris import to_fs_path

from tests.support.daemon import PATIENCE, eventually
from tests.support.sandbox import COMMAND


class Editor:
    """Tests give and get plain JSON, which travels as lsprotocol's types so that pytest-lsp checks
    it. `texts` are the buffers, and `rows` is what the editor has been told."""

    def __init__(self, box, client):
        self.box, self.client = box, client
        self.texts, self.versions, self.diagnostics = {}, {}, {}
        self.changes, self.rows, self.messages, self.opened_urls, self.progress = [], {}, [], [], []
        self.agrees = True
        self.stderr = ""

    async def request(self, method, params=None):
        return await asyncio.wait_for(self.start(method, params), PATIENCE)

    def start(self, method, params=None, **options):
        async def send():
            typed = _typed(method, params)
            return _plain(await self.client.protocol.send_request_async(method, typed, **options))

        return asyncio.ensure_future(send())

    def notify(self, method, params=None):
        self.client.protocol.notify(method, _typed(method, params))

    async def ask(self, request, **params):
        return await self.request(f"codexMcp/{request}", params)

    async def row(self, name, **params):
        return {row["name"]: row for row in (await self.ask("status", **params))["data"]}[name]

    async def toggle(self, name, enabled, **params):
        return await self.ask("setEnabled", name=name, enabled=enabled, **params)

    async def until_status(self, condition, **params):
        async with asyncio.timeout(PATIENCE):
            while not condition(status := await self.ask("status", **params)):
                await asyncio.sleep(0.02)
        return status

    async def until_row(self, name, **fields):
        def matches(status):
            return [r for r in status["data"] if r["name"] == name and fields.items() <= r.items()]

        try:
            return matches(await self.until_status(matches))[0]
        except TimeoutError:
            pytest.fail(f"{name} never had {fields}: {await self.ask('status')}")

    def states(self, name):
        """The states that were pushed for a row, in order and without repeats."""
        pushed = [r["state"] for c in self.changes for r in c["changed"] if r["name"] == name]
        return [state for i, state in enumerate(pushed) if pushed[i - 1 : i] != [state]]

    async def open(self, path, text=None):
        """Gives the diagnostics."""
        uri = path.as_uri()
        self.texts[uri] = self.box.read(path).removeprefix("\ufeff") if text is None else text
        self.versions[uri] = 1
        self.diagnostics.pop(uri, None)
        item = {"uri": uri, "languageId": "toml", "version": 1, "text": self.texts[uri]}
        self.notify("textDocument/didOpen", {"textDocument": item})
        await eventually(lambda: uri in self.diagnostics)
        return self.diagnostics[uri]

    async def type(self, path, text):
        self.diagnostics.pop(path.as_uri(), None)
        self._change(path.as_uri(), text)
        await eventually(lambda: path.as_uri() in self.diagnostics)
        return self.diagnostics[path.as_uri()]

    def save(self, path):
        self.box.write(path, self.texts[path.as_uri()])
        self.notify("textDocument/didSave", {"textDocument": {"uri": path.as_uri()}})

    def codes(self, path):
        return [diagnostic["code"] for diagnostic in self.diagnostics[path.as_uri()]]

    def position(self, path, needle):
        """Of the `|` in `needle`, or else of its start."""
        text = self.texts[path.as_uri()]
        lines = text[: text.index(needle.replace("|", "")) + max(needle.find("|"), 0)].split("\n")
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(self.codec)) // self.unit}

    def text_in(self, path, span):
        text = self.texts[path.as_uri()]
        return text[self._offset(text, span["start"]) : self._offset(text, span["end"])]

    async def at(self, method, path, needle=None, **params):
        params["textDocument"] = {"uri": path.as_uri()}
        if needle:
            params["position"] = self.position(path, needle)
        return await self.request(f"textDocument/{method}", params)

    async def actions(self, path, needle, only=None):
        """By title."""
        at = self.position(path, needle)
        context = {"diagnostics": []} | ({"only": only} if only else {})
        found = await self.at("codeAction", path, range={"start": at, "end": at}, context=context)
        return {action["title"]: action for action in found or ()}

    async def perform(self, action):
        """Apply a code action's or a lens's edit, then run its command."""
        if "edit" in action:
            self.apply(action["edit"])
        if command := action.get("command"):
            params = {"command": command["command"], "arguments": command["arguments"]}
            await self.request("workspace/executeCommand", params)

    def apply(self, edit):
        by_uri = {c["textDocument"]["uri"]: c["edits"] for c in edit.get("documentChanges", ())}
        for uri, edits in (by_uri | edit.get("changes", {})).items():
            if uri not in self.texts:
                text = self.box.read(to_fs_path(uri)).removeprefix("\ufeff")
                self.texts[uri], self.versions[uri] = text, 1
                item = {"uri": uri, "languageId": "toml", "version": 1, "text": self.texts[uri]}
                self.notify("textDocument/didOpen", {"textDocument": item})
            text = self.texts[uri]
            spans = [
                [self._offset(text, e["range"][end]) for end in ("start", "end")] for e in edits
            ]
            for (start, end), change in reversed(list(zip(spans, edits, strict=True))):
                text = text[:start] + change["newText"] + text[end:]
            self._change(uri, text)

    def _offset(self, text, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|\Z)", text)
        line = lines[position["line"]].encode(self.codec)[: position["character"] * self.unit]
        return sum(map(len, lines[: position["line"]])) + len(line.decode(self.codec))

    def _change(self, uri, text):
        self.texts[uri] = text
        self.versions[uri] += 1
        item = {"uri": uri, "version": self.versions[uri]}
        params = {"textDocument": item, "contentChanges": [{"text": text}]}
        self.notify("textDocument/didChange", params)

    def _listen(self):
        def status_changed(change):
            self.changes.append(change)
            self.rows |= {row["name"]: row for row in change["changed"]}
            for name in change["removed"]:
                self.rows.pop(name, None)

        def confirm(params):
            self.messages.append(params["message"])
            return params["actions"][0] if self.agrees else None

        handlers = {
            "textDocument/publishDiagnostics": lambda p: self.diagnostics.update(
                {p["uri"]: p["diagnostics"]}
            ),
            "codexMcp/didChangeStatus": status_changed,
            "codexMcp/saveBuffer": lambda p: self.save(self.box.root / url2pathname(p["uri"][7:])),
            "workspace/applyEdit": lambda p: self.apply(p["edit"]) or {"applied": True},
            "workspace/codeLens/refresh": lambda _: None,
            "window/showMessage": lambda p: self.messages.append(p["message"]),
            "window/showMessageRequest": confirm,
            "window/showDocument": lambda p: self.opened_urls.append(p["uri"]) or {"success": True},
            "window/workDoneProgress/create": lambda _: None,
            "$/progress": self.progress.append,
        }
        for method, handler in handlers.items():
            self.client.feature(method)(_with_plain_params(handler))


def _make_converter():
    """pygls would turn our own methods' objects into named tuples, and lose keys such as `a.b`."""
    converter = default_converter()
    for kind in (JsonRPCNotification, JsonRPCRequestMessage, JsonRPCResponseMessage):
        converter.register_structure_hook(kind, lambda data, kind: kind(**data))
    # lsprotocol takes a code action that has a command for a bare command.
    converter.register_structure_hook(
        types.Command | types.CodeAction,
        lambda data, _: converter.structure(data, types.CodeAction),
    )
    return converter


_CONVERTER = _make_converter()


def _typed(method, params):
    kind = types.METHOD_TO_TYPES.get(method, (None,) * 3)[2]
    return _CONVERTER.structure(params, kind) if kind else params


def _plain(value):
    return json.loads(json.dumps(value, default=_CONVERTER.unstructure))


def _with_plain_params(handler):
    return lambda params: handler(_plain(params))


@contextlib.asynccontextmanager
async def editing(box, options=None, profile="visual-studio-code", arguments=(), folder=None):
    """`profile` is one of pytest-lsp's: VS Code counts in UTF-16, and Neovim in UTF-8."""
    client = pytest_lsp.LanguageClient(converter_factory=_make_converter)
    editor = Editor(box, client)
    editor._listen()
    await client.start_io(*COMMAND, *arguments, "serve", env=box.env, cwd=box.root)
    client.capabilities = capabilities = pytest_lsp.client_capabilities(profile)
    capabilities.experimental = {"codexMcp": {"saveBuffer": True}}
    params = types.InitializeParams(
        capabilities=capabilities,
        root_uri=(folder or box.project).as_uri(),
        initialization_options=options,
    )
    editor.capabilities = (await editor.request("initialize", _plain(params)))["capabilities"]
    is_utf8 = editor.capabilities["positionEncoding"] == "utf-8"
    editor.codec, editor.unit = ("utf-8", 1) if is_utf8 else ("utf-16-le", 2)
    editor.notify("initialized", {})
    editor.process = client._server
    try:
        yield editor
    finally:
        if editor.process.returncode is None:
            await editor.request("shutdown")
            editor.notify("exit")
        await client.stop()
