"""The results that several requests share. Each one says for itself whether it failed."""

from typing import Any, Literal, Self

from msgspec import UNSET, UnsetType

from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.protocol.status import Action, Group, Row, Session, ToolRow
from codex_mcp_ls.protocol.wire import Wire
from codex_mcp_ls.redact.text import plain


class Confirmation(Wire):
    """Show the result's message with a button of this title. If the user agrees, send the
    request again with these params added."""

    title: str
    params: dict[str, Any]


class Result(Wire, kw_only=True):
    """Every result has these. `failed` says whether to show it as a failure. With `confirm`, the
    request waits for the user's yes."""

    failed: bool = False
    confirm: Confirmation | UnsetType = UNSET

    def __post_init__(self) -> None:
        self.failed = self.has_failed()

    def has_failed(self) -> bool:
        return False

    def as_text(self) -> str:
        """What to tell a user who has no view of this result."""
        return ""

    def as_news(self) -> str:
        """The same for a user who sees the boxes. It is empty if they say it all."""
        return self.as_text()

    @classmethod
    def refusing(cls, refusal: Refusal) -> Self:
        """A result that cannot tell of a refusal leaves it to become an error."""
        raise refusal


class Attempt(Result, kw_only=True):
    """The result of changing or starting something. `notice` is what to show the user when it
    arrives. `reason` is there if it was refused: a lock's reason, or one of unknownServer,
    notDefined, overridden, untrusted, noProject, noProfile, secret, exists, plugin, invalid,
    invalidConfig, wouldBreak, sideEffect, unsavedFile, nothingToUndo, needsInput, conflict, busy,
    writeFailed, unknownSet, invalidSets, toolsUnknown, noMatch, confirmationRequired, notRunning,
    notLoggedIn and codexError."""

    message: str
    notice: str = ""
    reason: str | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        self.notice = self.as_text()
        if self.confirm is UNSET and self.reason == "confirmationRequired":
            self.confirm = Confirmation("Continue", {"confirmed": True})
        elif self.confirm is UNSET and self.reason == "turnActive":
            self.confirm = Confirmation("Change it now", {"force": True})

    def as_text(self) -> str:
        return self.message


class Outcome(Attempt):
    """`unsaved` means that the change went into an editor's buffer. `files` were written. If it
    is `routine`, a box that has moved says all that the notice would. A dry run is `done`, and
    its `diff` is a unified one with secrets masked. `offers` are what to do next, such as a
    probe: show them as buttons beside the notice."""

    outcome: Literal["saved", "unsaved", "done", "refused"]
    server: Row | None = None
    files: tuple[str, ...] = ()
    routine: bool = False
    offers: tuple[Action, ...] = ()
    diff: str | UnsetType = UNSET

    def has_failed(self) -> bool:
        return self.outcome == "refused"

    def as_news(self) -> str:
        return "" if self.routine else self.as_text()

    @classmethod
    def refusing(cls, refusal: Refusal) -> Self:
        return cls("refused", message=refusal.message, reason=refusal.reason)


class ProbeReport(Attempt):
    """`ok` is null if only Codex can tell. `step` is launch, handshake or tools."""

    name: str
    ok: bool | None
    step: str | None = None
    cause: str | None = None
    duration_ms: int = 0
    tools: tuple[ToolRow, ...] = ()
    stderr: str = ""
    stdout: str = ""
    exit_code: int | None = None
    http_status: int | None = None
    advice: str | None = None

    def has_failed(self) -> bool:
        return self.ok is False

    def as_text(self) -> str:
        if self.reason is not UNSET:
            return self.message
        return f"{plain(self.name)}: {self.message} {self.advice or ''}".rstrip()


class Choice(Wire):
    """Something to pick from a list, with the params to send for it."""

    label: str
    detail: str
    params: dict[str, Any]


class Status(Result):
    """`loads` is false if Codex would refuse the config. `version` changes with any layer, and
    `generation` with any row. `message` is the one sentence to show above the rows, and `summary`
    a few words for a status bar. `groups` are in the order to draw, and may have no rows.
    `nextSteps` are the buttons for the message. `approvalModes` are those that `setTool` takes, and
    `approvalChoices` say what each means. `currentSet` is the `title` of the set that matches."""

    data: list[Row]
    next_cursor: str | None
    loads: bool
    generation: int
    version: str
    session: Session | None
    message: str
    summary: str
    user_file: str
    approval_modes: tuple[str, ...]
    approval_choices: tuple[Choice, ...]
    groups: tuple[Group, ...]
    next_steps: tuple[Action, ...]
    current_set: str | None


class Report(Result):
    """Plain text, to show as it is."""

    ok: bool
    text: str

    def has_failed(self) -> bool:
        return not self.ok

    def as_text(self) -> str:
        return self.text


class Choices(Result):
    """`message` says why the list is empty, if it is."""

    data: list[Choice]
    message: str
