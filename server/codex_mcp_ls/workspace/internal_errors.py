"""Logs an unexpected exception and formats its message, both with secrets masked."""

import math
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import msgspec

from codex_mcp_ls import __version__
from codex_mcp_ls.config.context import Context, cache_dir
from codex_mcp_ls.config.launch import codex_environment
from codex_mcp_ls.config.resolver import Resolver
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.redact.masking import collect_private_strings, scrub, secret_values, text_secrets
from codex_mcp_ls.redact.text import plain

LOG_FILE_NAME = "errors.log"
MAX_LOG_BYTES = 1024 * 1024
MAX_SUMMARY_LENGTH = 300
# Longer than any polling interval, so an error that persists is reported only once.
REPEAT_WINDOW_SECONDS = 60

# Returns the config values, in any structure, that an exception's message may quote.
type InputProvider = Callable[[], Iterable[object]]


class RequestError(Exception):
    """The handler of `method` raised an unexpected exception, which is the `__cause__`."""

    def __init__(self, method: str, params: object) -> None:
        super().__init__(method)
        self.method, self.params = method, params


class ErrorReporter:
    """Handles the unexpected exceptions of one process.

    `show_message` displays an error that has no caller to return it to. With `logs_to_stderr`,
    each traceback is also printed, for an editor's output channel.
    """

    def __init__(
        self,
        list_inputs: InputProvider,
        show_message: Callable[[str], None],
        logs_to_stderr: bool = False,
    ) -> None:
        self._list_inputs, self._show_message = list_inputs, show_message
        self._logs_to_stderr = logs_to_stderr
        # The message of each reported error, and the time of its last occurrence.
        self._reported: dict[object, tuple[str, float]] = {}

    def log_error(self, operation: str, error: BaseException, *inputs: object) -> str:
        """Write the traceback of `error` to the log, and return the message for the user.

        The strings in `inputs` are masked, as are the secrets of the config and the environment.
        """
        if isinstance(error, RequestError) and error.__cause__:
            operation, inputs = error.method, (*inputs, error.params)
            error = error.__cause__
        try:
            summary, details = _format_masked(error, self._collect_secrets(inputs))
        except Exception:
            # The same fault broke the search for secrets, so the exception's message is omitted.
            summary = type(_get_leaf(error)).__name__
            details = f"{''.join(traceback.format_tb(error.__traceback__))}{summary}\n"
        if len(summary) > MAX_SUMMARY_LENGTH:
            summary = summary[: MAX_SUMMARY_LENGTH - 1] + "…"
        message = plain(f"Internal error in `{operation}`: {summary.rstrip('.')}.")
        entry = f"{time.strftime('%F %T')} codex-mcp-ls {__version__}: {message}\n{details}\n"
        log_path = _append_to_log(entry)
        if self._logs_to_stderr or not log_path:
            print(entry, end="", file=sys.stderr, flush=True)
        return f"{message} See the log: {plain(log_path or 'standard error')}"

    def report_error(self, operation: str, error: BaseException, *inputs: object) -> str:
        """Log and show `error`, unless `operation` has recently raised it at the same line.

        Return the message. A loop or a keystroke would otherwise repeat it several times a second.
        """
        leaf = _get_leaf(error)
        frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(leaf.__traceback__)]
        key = operation, type(leaf), *frames[-1:]
        message, last_time = self._reported.get(key, ("", -math.inf))
        is_new = time.monotonic() - last_time > REPEAT_WINDOW_SECONDS
        if is_new:
            message = self.log_error(operation, error, *inputs)
        self._reported[key] = message, time.monotonic()
        if is_new:
            self._show_message(message)
        return message

    @contextmanager
    def catch_errors(self, operation: str) -> Iterator[None]:
        """Report an exception from the block, and continue after it."""
        try:
            yield
        except Exception as error:
            self.report_error(operation, error)

    def _collect_secrets(self, inputs: tuple[object, ...]) -> set[str]:
        # An input may be the value of a hidden prompt, which has no label to be recognized by.
        values = msgspec.to_builtins(list(inputs), enc_hook=repr, str_keys=True)
        secrets = secret_values({"values": [*self._list_inputs(), values]}, {})
        return secrets | collect_private_strings(values, "input")


def list_snapshot_inputs(snapshot: Snapshot) -> Iterator[object]:
    """Yield the values of each file and server in `snapshot`, and Codex's environment."""
    yield from (layer.values for layer in snapshot.files.values())
    yield from (server.written for server in snapshot.servers.values())
    yield {"env": dict(codex_environment(snapshot.context))}


def list_context_inputs(context: Context) -> Iterator[object]:
    """Read the config of `context` and yield its inputs, for a caller that has no snapshot."""
    return list_snapshot_inputs(Resolver(context).resolve())


def _format_masked(error: BaseException, secrets: set[str]) -> tuple[str, str]:
    """Return the one-line summary and the full traceback of `error`."""
    leaf = _get_leaf(error)
    summary = f"{type(leaf).__name__}: {leaf}".removesuffix(": ")
    details = "".join(traceback.format_exception(error))
    secrets = secrets | text_secrets(details)
    return scrub(summary, secrets), scrub(details, secrets)


def _get_leaf(error: BaseException) -> BaseException:
    """Return the first exception inside nested exception groups, or else `error` itself."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _append_to_log(entry: str) -> str | None:
    """Return the path of the log, or None if it cannot be written. A full log is truncated."""
    try:
        path = os.path.join(cache_dir(), LOG_FILE_NAME)
        with open(path, "a", encoding="utf-8", errors="replace", opener=_open_private) as file:
            if file.tell() > MAX_LOG_BYTES:
                file.truncate(0)
            file.write(entry)
    except OSError:
        return None
    return path


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
