"""Examines one server: is it on, does it start, has Codex got it, does the model get its tools?"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from codex_mcp_ls.codex.server_log import ServerLog
from codex_mcp_ls.codex.startup_failures import StartupFailure
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.features.triage.report import Checkup, CommandLine, Trouble, trouble_of
from codex_mcp_ls.protocol.results import ProbeReport
from codex_mcp_ls.rows import text
from codex_mcp_ls.rules import start_failures, tool_exposure
from codex_mcp_ls.rules.findings import Finding
from codex_mcp_ls.workspace.details import variables_of
from codex_mcp_ls.workspace.explanations import explains
from codex_mcp_ls.workspace.logs import log_ending
from codex_mcp_ls.workspace.reload_effects import known_hold
from codex_mcp_ls.workspace.tool_lists import row_with_tools
from codex_mcp_ls.workspace.workspace import Workspace

MAX_LOGGED_LINES = 8

# We say these ourselves, so that a comment that silences the rule cannot hide a failure.
_SAID_HERE = {
    rule.code
    for rule in (
        start_failures.SERVER_FAILED,
        start_failures.NEEDS_LOGIN,
        start_failures.REQUIRED_SERVER_FAILED,
        start_failures.REQUIRED_UNVERIFIED,
    )
}
_LOSSES = {
    rule.code
    for rule in (
        tool_exposure.DROPPED_TOOL,
        tool_exposure.OMITTED_TOOLS,
        tool_exposure.UNAPPROVABLE_TOOL,
    )
}
_CURES = {
    "command-not-found": "Install it, or give its full path in `command`.",
    "not-executable": "Make it executable, or put its interpreter in `command`.",
    "missing-cwd": "Create the folder, or correct `cwd`.",
    "protocol": "Check that its entry names an MCP server. If so, tell the server's author.",
    "refused": "Start the server, or correct `url`.",
    "unreachable": "Check `url`, and that this machine can reach it.",
    "unauthorized": "Give it a valid token, through the variable in `bearer_token_env_var`.",
    "exited": "Run its command by hand, since it gave no reason.",
}


class ServerCase(NamedTuple):
    """All that is known of one server. `probe` is None if it is off."""

    server: Server
    probe: ProbeReport | None
    findings: Sequence[Finding]
    logged_failure: StartupFailure | None


class Examination:
    """Draws the troubles of one server from its case. The first question that fails gives the
    cause, and the findings that explain it become part of that."""

    def __init__(
        self,
        workspace: Workspace,
        case: ServerCase,
        log: ServerLog,
        is_named: bool,
        command: CommandLine,
    ) -> None:
        self._workspace, self._case, self._log, self._is_named = workspace, case, log, is_named
        self._server, self._probe = case.server, case.probe
        self._row = row_with_tools(workspace, case.server)
        self._command = command
        self._findings = [f for f in case.findings if f.code not in _SAID_HERE]
        self.troubles = [replace(t, server=self._row.title) for t in self._examine()]

    def checkup(self) -> Checkup:
        row, probe = self._row, self._probe
        fields = text.launch_fields(self._server, variables_of(self._workspace))
        details = tuple(f"{key}: {value}" for key, value in fields.items() if value)
        if probe is None:
            return Checkup(row.name, "off", "It is disabled.", details)
        levels = {trouble.level for trouble in self.troubles}
        is_connected = row.state == "connected"
        works = bool(probe.ok) or is_connected
        summary = "The running Codex is connected to it." if is_connected else "It starts."
        if row.state in ("failed", "refreshFailed") and probe.ok:
            summary = "It starts from here, but not in the running Codex."
        elif not works:
            summary = "It does not start." if self._has_failed_here else probe.message
        elif row.tool_summary is not UNSET:
            summary += f" {row.tool_summary[:1].upper()}{row.tool_summary[1:]}."
        if "error" in levels:
            return Checkup(row.name, "error", summary, details)
        if "warning" in levels:
            return Checkup(row.name, "warning", summary, details)
        return Checkup(row.name, "ok" if works else "unknown", summary, details)

    @property
    def _has_failed_here(self) -> bool:
        return self._probe is not None and self._probe.ok is False and not self._probe.reason

    def _examine(self) -> Iterator[Trouble]:
        if self._probe is None:
            yield from [self._disabled()] if self._is_named else ()
            return
        cause = self._cause(self._probe)
        others = [
            self._from_rule(f) for f in self._findings if f.severity != "hint" or self._is_named
        ]
        if cause is None and not any(trouble.level == "error" for trouble in others):
            cause = self._no_tools()
        yield from [cause, *others] if cause else others

    def _disabled(self) -> Trouble:
        lock, decider = self._row.lock, self._server.decider("enabled")
        if lock and lock.reason != "turnActive":
            return Trouble("error", "disabled", f"It is disabled. {lock.message}")
        key, saved = (*self._server.key, "enabled"), self._workspace.saved
        place = saved.place(decider.path, key) if decider else None
        cure = f"Run {self._command_on_it('enable')}."
        return Trouble("error", "disabled", "It is disabled.", cure, place=place)

    def _cause(self, probe: ProbeReport) -> Trouble | None:
        row, logged = self._row, self._case.logged_failure
        if self._has_failed_here and row.state != "connected":
            return self._failed_here(probe)
        if row.state == "needsLogin" or probe.cause == "needs-login":
            cure = f"Run {self._command_on_it('login')}."
            return Trouble(
                "error", start_failures.NEEDS_LOGIN.code, "Codex is not logged in to it.", cure
            )
        if row.name in self._workspace.machine.unapplied and (hold := known_hold(self._workspace)):
            cause = "The running Codex does not have what is saved."
            return Trouble("error", "not-applied", cause, hold)
        if row.needs_apply or row.state == "refreshFailed":
            lead = "The running Codex did not take what is saved. " * (row.state == "refreshFailed")
            cause = lead + (row.detail or "The running Codex does not have what is saved.")
            return Trouble("error", "not-applied", cause, f"Run {self._command('refresh')}.")
        if row.runtime_status == "failed":
            return self._failed_in_codex(probe)
        if row.state == "connected":
            cause = f"A new start from here fails. {probe.message}"
            failed = Trouble(
                "warning", start_failures.SERVER_FAILED.code, cause, probe.advice or ""
            )
            return failed if self._has_failed_here else None
        if logged and not logged.is_outdated and probe.ok:
            return self._failed_earlier(logged)
        return None

    def _failed_here(self, probe: ProbeReport) -> Trouble:
        # The probe has said what these would, but they know the cure.
        seen = start_failures.visible_causes(self._server, self._workspace.host)
        cures = (trouble_of(finding, self._workspace.saved).cure for finding in seen)
        cure = probe.advice or next(filter(None, cures), "") or self._usual_cure(probe)
        start = "It is required and does not start, so Codex will not either."
        cause = f"{start if self._server.required else 'It does not start.'} {probe.message}"
        trouble = Trouble("error", start_failures.SERVER_FAILED.code, cause, cure)
        evidence = tuple(text.evidence(probe)) if probe.step != "launch" else ()
        return self._explained(replace(trouble, evidence=evidence), probe)

    def _usual_cure(self, probe: ProbeReport) -> str:
        if probe.cause == "invalid-name":
            return f"Rename it with {self._command_on_it('rename', 'NEW_NAME')}."
        if probe.stderr.strip():
            return "See its stderr below."
        return _CURES.get(probe.cause or "", "Check its entry.")

    def _command_on_it(self, verb: str, *rest: str) -> str:
        title = self._row.title
        return self._command(verb, *["--"] * title.startswith("-"), title, *rest)

    def _failed_in_codex(self, probe: ProbeReport) -> Trouble:
        cause = "It starts from here, but not in the running Codex" if probe.ok else "It has failed"
        cure = f"Run {self._command('refresh')} to have Codex try again."
        if not self._workspace.is_remote and self._workspace.host.daemon is None:
            cure += (
                " What its daemon was started with cannot be seen from here: if a variable has "
                "changed since, run `codex app-server daemon restart`."
            )
        cause += f": {(self._row.detail or 'it stopped').rstrip('.')}."
        trouble = Trouble("error", start_failures.SERVER_FAILED.code, cause, cure)
        return self._explained(replace(trouble, evidence=self._logged()), None)

    def _failed_earlier(self, failure: StartupFailure) -> Trouble:
        when = time.strftime("%H:%M", time.localtime(failure.time))
        why = self._workspace.failure_in_words(self._server, failure.cause).removesuffix(".")
        cause = f"It starts from here, but Codex's last try failed, at {when}: {why}."
        dotenv = self._workspace.saved.short(self._workspace.context.dotenv_file)
        cure = (
            "Try a new chat. An editor or app may lack your shell's PATH and variables: if it "
            f"fails again, give `command` in full, and set them in {dotenv}."
        )
        trouble = Trouble("warning", "logged-failure", cause, cure, evidence=self._logged())
        return self._explained(trouble, None)

    def _explained(self, trouble: Trouble, failure: ProbeReport | None) -> Trouble:
        """Move the findings that explain a failure into it. Their cure is the better one."""
        found = [finding for finding in self._findings if explains(finding, failure)]
        self._findings = [finding for finding in self._findings if finding not in found]
        saved = self._workspace.saved
        reasons = [trouble_of(finding, saved) for finding in found]
        if not reasons:
            return replace(trouble, place=saved.place(self._server.origin.path, self._server.key))
        return replace(
            trouble,
            level="error",
            code=reasons[0].code,
            cause=" ".join(dict.fromkeys(each.cause for each in (trouble, *reasons))),
            cure=" ".join(dict.fromkeys(each.cure for each in reasons if each.cure)),
            place=reasons[0].place,
        )

    def _from_rule(self, finding: Finding) -> Trouble:
        trouble = trouble_of(finding, self._workspace.saved)
        return replace(trouble, level="error") if finding.code in _LOSSES else trouble

    def _no_tools(self) -> Trouble | None:
        tools = self._row.tools
        works = self._row.state == "connected" or (self._probe and self._probe.ok)
        if not works or self._row.tool_summary is UNSET or any(tool.enabled for tool in tools):
            return None
        if not tools and "enabled_tools" not in self._server.settings:
            return Trouble("note", "no-tools", "It offers no tools.")
        # Codex does not tell of the tools that an allow-list hides.
        reasons = dict.fromkeys(t.reason for t in tools if t.reason) or ["hidden by enabled_tools"]
        cause = f"The model gets none of its tools: {'; '.join(list(reasons)[:3])}."
        is_listed = not tools or any(tool.hidden_by for tool in tools)
        cure = f"Turn one on with {self._command_on_it('tool', 'TOOL', 'on')}." if is_listed else ""
        return Trouble("error", "no-tools", cause, cure)

    def _logged(self) -> tuple[str, ...]:
        return tuple(log_ending(self._log, self._server, MAX_LOGGED_LINES))
