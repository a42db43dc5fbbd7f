"""Starts a stdio server as Codex would, and carries MCP messages over its pipes.

The SDK's own transport adds variables, buffers without bound and leaves orphans.
"""

import codecs
import contextlib
import errno
import os
import re
from collections.abc import AsyncIterator

import anyio
import anyio.lowlevel
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.shared.message import SessionMessage
from mcp.shared.transport_context import TransportContext
from mcp.types import jsonrpc_message_adapter

from codex_mcp_ls.config import launch
from codex_mcp_ls.probe.evidence import Evidence, Failure
from codex_mcp_ls.probe.limits import GRACE_SECONDS
from codex_mcp_ls.probe.process import Child, describe_exit, running
from codex_mcp_ls.redact.masking import masked_target
from codex_mcp_ls.system.programs import command_candidates, find_command

_FRAMED = "It frames its replies with Content-Length, and Codex waits for whole lines."
_FRAMED_CURE = "No timeout helps: the server must end each message with a line break."


@contextlib.asynccontextmanager
async def connect(evidence: Evidence) -> AsyncIterator[JSONRPCDispatcher[TransportContext]]:
    async with contextlib.AsyncExitStack() as stack:
        child = await _launch(evidence, stack)
        received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
        for stream in (received, incoming, outgoing, to_send):
            stack.callback(stream.close)
        tasks = await stack.enter_async_context(anyio.create_task_group())
        stack.callback(tasks.cancel_scope.cancel)
        tasks.start_soon(_read, child, received, evidence)
        tasks.start_soon(_write, child, to_send)
        tasks.start_soon(_notice_exit, child, evidence)
        yield JSONRPCDispatcher(incoming, outgoing)


async def _launch(evidence: Evidence, stack: contextlib.AsyncExitStack) -> Child:
    settings = evidence.target.settings
    for entry in settings.get("env_vars", ()):
        if not isinstance(entry, str) and entry.get("source") == "remote":
            message = f'{entry["name"]} has source = "remote", which a local server cannot use.'
            raise Failure("missing-variable", message)
    cwd = launch.child_cwd(settings, evidence.target.cwd)
    if settings.get("cwd") == "" or not os.path.isdir(cwd):
        raise Failure("missing-cwd", f'Its folder "{settings.get("cwd", cwd)}" does not exist.')

    env = launch.child_environment(settings, evidence.target.environment)
    command = settings["command"]
    subject = f"The command {masked_target({'command': command})}"
    executable = find_command(command, env.get("PATH"), cwd)
    if executable is None:
        candidates = command_candidates(command, env.get("PATH"), cwd)
        if command and any(map(os.path.exists, candidates)):
            raise Failure("not-executable", f"{subject} is not an executable file.")
        problem = "does not exist" if os.path.dirname(command) else "is not on the server's PATH"
        raise Failure("command-not-found", f"{subject} {problem}.")
    argv = [command, *settings.get("args", ())]
    try:
        process = running(argv, evidence, cwd=cwd, env=env, executable=executable)
        return await stack.enter_async_context(process)
    except (OSError, ValueError) as error:
        reason = {
            errno.ENOENT: "its interpreter does not exist",
            errno.ENOEXEC: "it is neither a program for this machine nor a script with a #! line",
        }.get(getattr(error, "errno", 0), getattr(error, "strerror", error))
        raise Failure("not-executable", f"{subject} cannot be started: {reason}.") from None


async def _write(child: Child, messages: MemoryObjectReceiveStream[SessionMessage]) -> None:
    async for item in messages:
        line = item.message.model_dump_json(by_alias=True, exclude_unset=True)
        await child.write(line.encode() + b"\n")


async def _read(
    child: Child, messages: MemoryObjectSendStream[SessionMessage | Exception], evidence: Evidence
) -> None:
    unfinished, announced = bytearray(), -1
    try:
        async for chunk in child.stdout:
            evidence.saw_stdout(chunk)
            unfinished += chunk
            lines: list[bytearray] = []
            if b"\n" in chunk:
                *lines, unfinished = unfinished.split(b"\n")
            for line in lines:
                await anyio.lowlevel.checkpoint()
                if evidence.admit("stdout", 0, lines=1) and (message := _parse(line, evidence)):
                    await messages.send(message)
                if header := re.fullmatch(rb"(?i)content-length: *(\d{1,9})\r?", line):
                    announced = int(header[1])
            if len(unfinished) == announced and await _stays_silent(child):
                evidence.conclude(Failure("framing", _FRAMED, final=True, cure=_FRAMED_CURE))
    finally:
        evidence.stray_stdout.add(bytes(unfinished))
    await child.settle()
    evidence.explanation = lambda: _exit_failure(child, evidence)
    messages.close()


async def _stays_silent(child: Child) -> bool:
    """Whether no line break follows a framed message, which would make it one that Codex reads."""
    await anyio.sleep(GRACE_SECONDS)
    return not child.stdout.statistics().current_buffer_used


async def _notice_exit(child: Child, evidence: Evidence) -> None:
    """A launcher may exit and leave its pipes to the server, so this only explains a silence."""
    await child.process.wait()
    evidence.explanation = lambda: _exit_failure(child, evidence)


def _exit_failure(child: Child, evidence: Evidence) -> Failure:
    code = child.process.returncode
    event = "closed its stdout" if code is None else describe_exit(code)
    message = f"It {event} during {evidence.activity}{evidence.last_words()}"
    return Failure("exited", message, exit_code=code)


def _parse(line: bytearray, evidence: Evidence) -> SessionMessage | None:
    try:
        json = line.removeprefix(codecs.BOM_UTF8)
        message = jsonrpc_message_adapter.validate_json(json, by_name=False)
    except ValueError:
        evidence.stray_stdout.add(bytes(line) + b"\n")
        if b'"jsonrpc"' in line:
            evidence.explanation = lambda: Failure(
                "protocol",
                f"Its reply during {evidence.activity} was malformed, or shared a line with other "
                "text on stdout.",
            )
        return None
    evidence.explanation = None
    return SessionMessage(message)
