"""A private Codex that tries several servers in one thread, and tells what it made of each.

It has a throw-away home, with analytics, updates and marketplaces off, and gets the entries over
its stdin. One turn against a stand-in provider shows which tools a model would get.
"""

import asyncio
import contextlib
import marshal
import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any

import anyio
import httpx2
from anyio.abc import Process
from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.codex.app_server import servers
from codex_mcp_ls.codex.app_server.connect import converse_with
from codex_mcp_ls.codex.app_server.rpc import LOST, CodexError, Connection, expect
from codex_mcp_ls.codex.app_server.servers import ServerReport
from codex_mcp_ls.codex.binary.installation import native_binary
from codex_mcp_ls.codex.causes import cause
from codex_mcp_ls.config.launch import child_cwd, child_environment, startup_seconds, tool_seconds
from codex_mcp_ls.config.tools import model_names, namespace_of
from codex_mcp_ls.probe import replay
from codex_mcp_ls.probe.limits import REPLAY_SECONDS, TRIAL_STEP_SECONDS
from codex_mcp_ls.probe.network import proxy_for
from codex_mcp_ls.probe.result import LOGIN_STORE, CallResult, Target, call_result, failed_call
from codex_mcp_ls.probe.stand_in_provider import StandInProvider
from codex_mcp_ls.system.lifeline import tied_process
from codex_mcp_ls.toml.render import render_value

Recording = list[tuple[bool, dict[str, bytes]]]

_SHARED_MEMORY = "/dev/shm"
# A shell snapshot would write every variable to a file.
_FEATURES_OFF = "plugins apps hooks memories shell_snapshot code_mode code_mode_only"
# These decide what becomes of a server's tools, which we work out ourselves.
_LEFT_OUT = "enabled_tools disabled_tools omit_tools_from tools default_tools_approval_mode"


class Case(Struct, frozen=True):
    """One server for Codex to try. With a `recording` of its launches, it is not started again.

    A stored login is in the user's Codex home, so a case that `uses_login` is tried there.
    `call` is a tool with its arguments.
    """

    target: Target
    secrets: set[str]
    recording: Recording | None = None
    uses_login: bool = False
    call: tuple[str, dict[str, Any]] | None = None


class Ruling(Struct, frozen=True):
    """What Codex made of a server. `offered` names the tools that a model would get, if known."""

    version: str
    report: ServerReport
    offered: frozenset[str] | None = None
    called: CallResult | None = None

    @property
    def works(self) -> bool:
        return self.report.runtime_status == "connected"


class _Thread(Struct):
    """The part of a thread that is needed to ask about it."""

    id: str


class _Started(Struct):
    """The reply to `thread/start`."""

    thread: _Thread


class _Servers(Struct):
    """The servers that the files of the private Codex define."""

    mcp_servers: dict[str, Any] | None = None


class _Read(Struct):
    """The reply to `config/read`."""

    config: _Servers


async def hold_trial(binary: str, cases: Sequence[Case]) -> dict[str, Ruling]:
    """The rulings by name. A server is missing if Codex could not tell, and then ran no tool.

    The cases must be alike in their folder, variables and options, and in being recorded or not.
    """
    rulings: dict[str, Ruling] = {}
    provider = StandInProvider()
    with (
        contextlib.suppress(CodexError, OSError),
        tempfile.TemporaryDirectory(
            prefix="codex-mcp-ls-", dir=_memory_folder(), ignore_cleanup_errors=True
        ) as folder,
    ):
        scratch = os.path.realpath(folder)
        async with (
            provider.listening(),
            _private_codex(binary, cases[0], scratch, provider) as codex,
        ):
            await _Trial(codex, scratch, provider, rulings).hear(cases)
    return rulings


class _Trial:
    """One thread of the private Codex. It adds to `rulings` as it goes, in case Codex dies."""

    def __init__(
        self, codex: Connection, scratch: str, provider: StandInProvider, rulings: dict[str, Ruling]
    ) -> None:
        self._codex, self._scratch, self._provider = codex, scratch, provider
        self._rulings, self._thread_id = rulings, ""
        self._namespaces: set[str] = set()

    async def hear(self, cases: Sequence[Case]) -> None:
        first, self._namespaces = cases[0], {namespace_of(case.target.name) for case in cases}
        cwd = self._scratch if first.recording else first.target.cwd
        read = expect(await self._codex.call("config/read", {"cwd": cwd}), _Read)
        entries: dict[str, Any] = {
            name: {"enabled": False} for name in read.config.mcp_servers or ()
        }
        entries |= {case.target.name: self._entry(case) for case in cases}
        # With another sandbox, Codex would record the folder as trusted and load its config.
        params = {"cwd": cwd, "ephemeral": True, "sandbox": "read-only"}
        config = {"config": {"mcp_servers": entries}}
        started = await self._codex.call("thread/start", params | config, TRIAL_STEP_SECONDS)
        self._thread_id = expect(started, _Started).thread.id
        await asyncio.gather(*map(self._rule_on, cases))
        is_proxied = proxy_for(httpx2.URL(self._provider.url), _environment(first))
        has_tools = any(ruling.report.inventory.tools for ruling in self._rulings.values())
        if has_tools and not (first.call or first.uses_login or is_proxied):
            await self._take_a_turn()

    def _entry(self, case: Case) -> dict[str, Any]:
        settings = case.target.settings
        entry = {key: value for key, value in settings.items() if key not in _LEFT_OUT.split()}
        if case.recording:
            with open(self._recording_file(case), "wb") as file:
                marshal.dump(case.recording, file)
            entry = {key: entry[key] for key in entry.keys() & {"tool_input_schema_max_bytes"}} | {
                "command": sys.executable,
                "args": ["-I", "-S", replay.__file__, self._recording_file(case)],
                "startup_timeout_sec": REPLAY_SECONDS,
                "tool_timeout_sec": REPLAY_SECONDS,
            }
        elif "command" in entry:
            entry["cwd"] = child_cwd(settings, case.target.cwd)
        return entry | {"enabled": True, "required": False}

    def _recording_file(self, case: Case) -> str:
        return os.path.join(self._scratch, f"recording-{id(case)}")

    async def _rule_on(self, case: Case) -> None:
        name, report = case.target.name, None
        # Two launches and the tool list each have the timeout to themselves.
        patience = 3 * startup_seconds(case.target.settings) + TRIAL_STEP_SECONDS
        with contextlib.suppress(CodexError), anyio.move_on_after(patience):
            report = await servers.ask(self._codex, self._thread_id, name, case.secrets)
        is_decided = ("connected", "failed", "authenticationRequired")
        if report is None or report.runtime_status not in is_decided:
            return
        ruling = Ruling(self._codex.version_text, report)
        if case.call and ruling.works:
            self._rulings[name] = replace(ruling, called=failed_call(LOST, 0))
            ruling = replace(ruling, called=await self._call(case, *case.call))
        self._rulings[name] = ruling
        if case.recording and self._replay_fell_short(case, ruling):
            del self._rulings[name]

    def _replay_fell_short(self, case: Case, ruling: Ruling) -> bool:
        """A recording answers at once or never, so a timeout says nothing about the server."""
        failure = ruling.called.text if ruling.called and not ruling.called.ok else ""
        has_strayed = os.path.exists(self._recording_file(case) + replay.STRAYED)
        return has_strayed or "timed out" in f"{ruling.report.error} {failure}"

    async def _call(self, case: Case, tool: str, arguments: dict[str, Any]) -> CallResult:
        # Codex's own timeout comes first, and says more than ours.
        seconds, began = tool_seconds(case.target.settings) + TRIAL_STEP_SECONDS, time.monotonic()
        try:
            raw = await servers.call_tool(
                self._codex, self._thread_id, case.target.name, tool, arguments, seconds
            )
        except CodexError as error:
            return failed_call(cause(str(error), case.secrets), _milliseconds_since(began))
        return call_result(raw, case.secrets, _milliseconds_since(began))

    async def _take_a_turn(self) -> None:
        turn = {"threadId": self._thread_id, "input": [{"type": "text", "text": "."}]}
        await self._codex.call("turn/start", turn)
        with anyio.move_on_after(TRIAL_STEP_SECONDS):
            self._note_offers(await self._provider.offered)

    def _note_offers(self, namespaces: dict[str, set[str]]) -> None:
        """If Codex names tools in a way that we do not know, none counts as dropped."""
        of_servers = {name for name in namespaces if name.startswith("mcp__")}
        if not of_servers or not of_servers <= self._namespaces:
            return
        for name, ruling in self._rulings.items():
            names = model_names(name, [tool.name for tool in ruling.report.inventory.tools])
            if (sent := namespaces.get(namespace_of(name), set())) <= set(names.values()):
                offered = frozenset(tool for tool in names if names[tool] in sent)
                self._rulings[name] = replace(ruling, offered=offered)


@contextlib.asynccontextmanager
async def _private_codex(
    binary: str, case: Case, scratch: str, provider: StandInProvider
) -> AsyncIterator[Connection]:
    options: dict[str, Any] = {
        **case.target.options,
        **{f"features.{name}": False for name in _FEATURES_OFF.split()},
        "analytics.enabled": False,
        "check_for_update_on_startup": False,
        "project_doc_max_bytes": 0,
        # A model outside the catalogue is sent every tool.
        "model": "codex-mcp-ls",
        "model_provider": "codex-mcp-ls",
        "model_providers.codex-mcp-ls": {"name": "codex-mcp-ls", "base_url": provider.url},
    }
    environment = _environment(case)
    if not case.uses_login:
        options |= {LOGIN_STORE: "file", "skills.bundled.enabled": False}
        environment |= {"CODEX_HOME": scratch, "CODEX_SQLITE_HOME": scratch}
    flags = [f"--config={key}={render_value(value)}" for key, value in options.items()]
    command = [native_binary(binary), *flags, "app-server"]
    async with tied_process(command, scratch, environment, leftovers=scratch) as process:
        draining = asyncio.create_task(_drain_stderr(process))
        try:
            async with converse_with(process) as codex:
                yield codex
        finally:
            draining.cancel()
            if case.recording:
                # It has no session to end, and would linger over its turn.
                with contextlib.suppress(ProcessLookupError):
                    process.kill()


def _memory_folder() -> str | None:
    """In memory, recordings stay off the disk and Codex sets up its databases sooner."""
    is_wanted = sys.platform == "linux" and "TMPDIR" not in os.environ
    return _SHARED_MEMORY if is_wanted and os.access(_SHARED_MEMORY, os.W_OK) else None


def _environment(case: Case) -> dict[str, str]:
    """A recording needs none of the user's secrets."""
    given = case.target.environment
    return dict(child_environment({}, given) if case.recording else given)


async def _drain_stderr(process: Process) -> None:
    assert process.stderr
    with contextlib.suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
        async for _ in process.stderr:
            pass


def _milliseconds_since(start: float) -> int:
    return round((time.monotonic() - start) * 1000)
