"""What one launch of a server has shown so far, and the verdict that follows from it."""

import contextlib
import math
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import anyio

from codex_mcp_ls.config.inventory import Inventory
from codex_mcp_ls.config.launch import DEFAULT_STARTUP_SECONDS, startup_seconds
from codex_mcp_ls.probe.limits import (
    MAX_BYTES,
    MAX_LINES,
    MAX_MESSAGE_CHARACTERS,
    MAX_TAIL_CHARACTERS,
)
from codex_mcp_ls.probe.result import CallResult, ProbeResult, Remedy, Step, Target, failed_call
from codex_mcp_ls.redact.masking import MIN_LENGTH, mask_of, scrub, secret_values

_KEPT_BYTES = 64 * 1024
_COMPLAINT = r"(?i)error|fatal|panic|exception|not found|missing|required|denied|cannot|failed"
# Stack frames, and what Node and npm print after the line that matters.
_BOILERPLATE = r"\s+at |Node\.js v|npm (error|ERR!) (A complete log|\d* *(Note that|tarball|$))"


@dataclass(eq=False)
class Failure(Exception):
    """Why a launch came to nothing. `message` may quote the server, and is scrubbed later."""

    cause: str
    message: str
    fix: Remedy | None = None
    exit_code: int | None = None
    inconclusive: bool = False
    final: bool = False
    """Whether Codex gives up here, where it would otherwise launch the server again."""
    cure: str | None = None


class Tail:
    """The last bytes of a stream, which can be shown with their secrets masked."""

    def __init__(self) -> None:
        self._data = b""
        self._cut = False

    def add(self, data: bytes) -> None:
        self._cut |= len(self._data) + len(data) > _KEPT_BYTES
        self._data = (self._data + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]

    def text(self, secrets: set[str]) -> str:
        text = scrub(self._data.decode(errors="replace"), secrets)
        # Scrubbing misses half a secret, left by our cut at the start or the writer's at the end.
        if self._cut:
            text = text[max(map(len, secrets), default=0) :]
        for secret in secrets:
            sizes = range(len(secret), MIN_LENGTH - 1, -1)
            if size := next((n for n in sizes if text.endswith(secret[:n])), 0):
                text = text[:-size] + mask_of(secret)
        return text[-MAX_TAIL_CHARACTERS:].rstrip()


class Evidence:
    """The notes on one launch of a server, to which the transport and the conversation both add.

    It holds the step reached, the output and the secrets to mask in it. The first call of
    `conclude` ends the launch by cancelling `scope`, and `verdict` then sums it up.
    """

    def __init__(self, target: Target, earlier: Evidence | None = None) -> None:
        self.target, self._earlier = target, earlier
        self.secrets = secret_values(target.settings, target.environment)
        self.step: Step = "launch"
        self.activity = "the launch"
        self.stderr, self.stray_stdout = Tail(), Tail()
        self.http_status: int | None = None
        self.inventory = Inventory()
        self.failure: Failure | None = None
        self.explanation: Callable[[], Failure] | None = None
        """What the transport would blame if the pending request came to nothing."""
        self.scope = anyio.CancelScope()
        self.started = time.monotonic()
        self.first_asked: float = earlier.first_asked if earlier else 0
        self.has_called = self.has_call_reply = False
        self.called: CallResult | None = None
        self._output: dict[str, bytearray] = {}
        self._latest_output = bytearray()
        self._ended: float | None = None
        self._counts: dict[str, tuple[int, int]] = {}

    def conclude(self, failure: Failure | None = None) -> None:
        """End the launch. Only the first conclusion counts: tearing down causes errors too."""
        if self._ended is None:
            self._ended, self.failure = time.monotonic(), failure
            self.scope.cancel()

    def saw_request(self, request_id: object, method: str) -> None:
        """What comes before the first request is recorded with its reply."""
        self.first_asked = self.first_asked or time.monotonic()
        if self._output:
            self._latest_output = bytearray()
        self._output[f"{request_id} {method}"] = self._latest_output

    def saw_stdout(self, data: bytes) -> None:
        self._latest_output += data

    def recording(self) -> list[tuple[bool, dict[str, bytes]]]:
        """Each launch: whether it got as far as the tools, and the stdout after each request."""
        output = {request: bytes(data) for request, data in self._output.items()}
        earlier = self._earlier.recording() if self._earlier else []
        return [*earlier, (self.step != "handshake", output)]

    def admit(self, stream: str, size: int, lines: int = 0) -> bool:
        """Count output, and conclude the launch if it has become a flood."""
        size_before, lines_before = self._counts.get(stream, (0, 0))
        size, lines = self._counts[stream] = size_before + size, lines_before + lines
        if size <= MAX_BYTES and lines <= MAX_LINES:
            return True
        amount = f"{MAX_BYTES >> 20} MiB" if size > MAX_BYTES else f"{MAX_LINES:,} lines"
        message = f"It sent more than {amount} on {stream} during {self.activity}."
        self.conclude(Failure("limit", message, final=True))
        return False

    @contextlib.contextmanager
    def startup_clock(self, since: float, overtime: float = 0) -> Iterator[None]:
        """Hold a step to the start-up timeout. An answer in `overtime` is late, but measured."""
        limit = startup_seconds(self.target.settings)
        with anyio.move_on_after(since + limit + min(limit, overtime) - time.monotonic()) as clock:
            yield
        took = time.monotonic() - since
        if clock.cancelled_caught:
            if self.explanation:
                raise self.explanation()
            needed = max(math.ceil(2 * took), DEFAULT_STARTUP_SECONDS)
            message = f"It did not finish {self.activity} within its timeout of {limit:g} s."
        elif took > limit:
            needed = math.ceil(2 * took) + 5
            message = f"It took {took:.1f} s for {self.activity}, and its timeout is {limit:g} s."
        else:
            return
        raise Failure("timeout", message, ("startup_timeout_sec", needed))

    def last_words(self) -> str:
        """The end of a sentence, with the line of output that most likely says what went wrong."""
        output = self.stderr.text(self.secrets) or self.stray_stdout.text(self.secrets)
        lines = [s for s in output.splitlines() if s.strip() and not re.match(_BOILERPLATE, s)]
        telling = [line for line in lines if re.search(_COMPLAINT, line)] or lines
        return f": {telling[-1].strip().rstrip('.')}." if telling else "."

    def verdict(self) -> ProbeResult:
        failure = self.failure
        seconds = (self._ended or time.monotonic()) - self.started
        count = len(self.inventory.tools)
        success = f"It answered in {seconds:.1f} s with {count} tool{'' if count == 1 else 's'}."
        message = " ".join(scrub(failure.message if failure else success, self.secrets).split())
        if len(message) > MAX_MESSAGE_CHARACTERS:
            message = message[: MAX_MESSAGE_CHARACTERS - 1] + "…"
        return ProbeResult(
            ok=None if failure and failure.inconclusive else not failure,
            message=message,
            step=self.step if failure else None,
            cause=failure.cause if failure else None,
            duration_ms=round(seconds * 1000),
            exit_code=failure.exit_code if failure else None,
            stderr=self.stderr.text(self.secrets),
            stdout=self.stray_stdout.text(self.secrets),
            http_status=self.http_status,
            inventory=self.inventory,
            fix=failure.fix if failure else None,
            finished_at=time.time(),
            cure=failure.cure if failure else None,
        )

    def outcome_of_call(self) -> CallResult:
        verdict = self.verdict()
        return self.called or failed_call(verdict.message, verdict.duration_ms, self.has_called)
