"""The steps that `add`, `import` and `preview` share, from a reading to a saved change."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import get_args

import anyio
from msgspec import Struct
from msgspec.structs import replace

from codex_mcp_ls.config.launch import variable_name
from codex_mcp_ls.config.refusal import Refusal
from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.edits.entries import joint_addition, plan_add, target_for
from codex_mcp_ls.edits.plans import Defined, Plan, Scope, listed
from codex_mcp_ls.importing.candidates import (
    Candidate,
    Provenance,
    Reading,
    Remark,
    RemarkKind,
    UnreadableError,
)
from codex_mcp_ls.importing.clients import file_text, provenance_here, provenance_of
from codex_mcp_ls.importing.placeholders import with_blanks_filled
from codex_mcp_ls.importing.reader import read_text
from codex_mcp_ls.importing.registry.consent import check_settings, consent_question
from codex_mcp_ls.importing.translation import relative_to, translate, validly_named
from codex_mcp_ls.protocol.params import ChangeParams
from codex_mcp_ls.protocol.results import Confirmation, Outcome
from codex_mcp_ls.protocol.wire import FilePath
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.actions import request as action
from codex_mcp_ls.rules.assignments import read_assignments
from codex_mcp_ls.rules.findings import free_name
from codex_mcp_ls.rules.imported_entries import faults_in, lone_subject, mender, obstacles
from codex_mcp_ls.toml.changes import Set, changed_values
from codex_mcp_ls.toml.document import Table
from codex_mcp_ls.workspace.services import Services
from codex_mcp_ls.workspace.workspace import Workspace

_LAUNCH_KEYS = "command", "args", "url"


class IntakeParams(ChangeParams, kw_only=True):
    """`name` replaces the name of the one server that is added. `variant` and `answers` settle what
    `preview` left open. Each of `settings` is a `KEY=VALUE` for every added entry. Without a
    `scope`, a server goes where its source had it."""

    name: str = ""
    variant: str = ""
    answers: dict[str, str] = {}
    settings: tuple[str, ...] = ()
    overwrite: bool = False


class ImportParams(IntakeParams, kw_only=True):
    """Give `path` or `text`, in any form that the manual lists. `names` picks some of its servers.
    Without `overwrite`, a server whose name is taken is left out."""

    path: FilePath = ""
    text: str | None = None
    names: tuple[str, ...] = ()


class Arrival(Struct, frozen=True):
    """A server on its way in, with either its own plan or the reason why it stays out."""

    candidate: Candidate
    source_name: str
    plan: Plan | None = None
    refusal: Refusal | None = None


async def read_source(workspace: Workspace, params: ImportParams) -> tuple[Reading, Provenance]:
    """Reads the file or text in a thread, since another client's file may be large."""
    snapshot = workspace.saved
    if bool(params.path) == (params.text is not None):
        raise Refusal("invalid", "Give either a file or a text.")

    def read() -> tuple[Reading, Provenance]:
        here = provenance_here(snapshot, params.answers)
        text, path = params.text, params.path or _file_named_by(params.text or "", here)
        try:
            if path:
                path = os.path.abspath(os.path.join(here.cwd, os.path.expanduser(path)))
                text, here = file_text(path), provenance_of(path, snapshot.context, here)
            return read_text(text or "", here), here
        except UnreadableError as error:
            source = f"import {snapshot.short(path)}" if path else "use that text"
            raise Refusal("invalid", f"Cannot {source}: {error}.") from None

    return await anyio.to_thread.run_sync(read)


def chosen(reading: Reading, params: IntakeParams, names: Sequence[str] = ()) -> list[Candidate]:
    """The servers that were asked for, each in one variant."""
    variants: dict[str, list[Candidate]] = {}
    for candidate in reading.candidates:
        variants.setdefault(candidate.name, []).append(candidate)
    known = {validly_named(group[0]).name: name for name, group in variants.items()}
    known |= {name: name for name in variants}
    names = names or [params.name] * (len(variants) > 1 and params.name in known)
    there = listed(list(map(plain, variants)))
    for name in names:
        if name not in known:
            raise Refusal("unknownServer", f"It has no server {plain(name)}, only {there}.")
    groups = [variants[name] for name in dict.fromkeys(map(known.__getitem__, names or variants))]
    if params.name and len(groups) > 1:
        raise Refusal("invalid", f"One name cannot serve for {there}. Give none, or one of these.")
    return [_variant(group, params.variant) for group in groups]


def arrivals(
    workspace: Workspace,
    snapshot: Snapshot,
    candidates: Iterable[Candidate],
    provenance: Provenance,
    params: IntakeParams,
) -> Iterator[Arrival]:
    """Translates, names and plans each candidate. One that is refused does not stop the others."""
    mend = mender(workspace.checker.host, snapshot.installed)
    settings, used = read_assignments(params.settings), set[str]()
    for written in candidates:
        candidate = translate(written, provenance, mend)
        for path, value in () if candidate.flaw else settings.items():
            candidate = replace(candidate, table=changed_values(candidate.table, Set(path, value)))
        if not (candidate.flaw or candidate.is_literal):
            candidate = with_blanks_filled(candidate, provenance.answers)
        candidate = _named(candidate, snapshot, used, params)
        source_name = candidate.name if params.name or written.is_name_guessed else written.name
        try:
            if candidate.flaw or candidate.name in used:
                flaw = candidate.flaw or "another server here has that name"
                raise Refusal("invalid", f"{flaw[0].upper()}{flaw[1:]}.")
            if candidate.objection:
                raise Refusal("needsInput", f"That answer does not fit: {candidate.objection}.")
            if candidate.credit:
                check_settings(written, candidate.table)
            used.add(candidate.name)
            yield _planned(workspace, snapshot, Arrival(candidate, source_name), provenance, params)
        except Refusal as refusal:
            yield Arrival(candidate, source_name, refusal=refusal)


async def save_servers(
    services: Services,
    reading: Reading,
    provenance: Provenance,
    params: IntakeParams,
    names: Sequence[str] = (),
) -> Outcome:
    """Adds all that can be added as one change, and says why the others were left out."""
    workspace, candidates = services.workspace, chosen(reading, params, names)
    added: list[str] = []

    def planner(snapshot: Snapshot) -> Plan:
        coming = arrivals(workspace, snapshot, candidates, provenance, params)
        plan = _joint_plan([_with_needs_checked(each, params) for each in coming], reading.remarks)
        added[:] = plan.promises
        return plan

    outcome = await services.saver.save(planner, params)
    if outcome.reason == "exists":
        title = "Replace it" if len(candidates) == 1 else "Replace them"
        return replace(outcome, confirm=Confirmation(title, {"overwrite": True}))
    if outcome.outcome == "saved" and not workspace.saved.loads:
        cause = workspace.saved.describe(workspace.saved.problems[0])
        refusing = f"No server will start while Codex refuses its config: {cause}"
        outcome = replace(outcome, message=f"{outcome.message}\n{refusing}")
    row = workspace.board.rows.get(added[0]) if len(added) == 1 else None
    return with_probe_offer(workspace, replace(outcome, server=row), added)


def with_probe_offer(workspace: Workspace, outcome: Outcome, names: Sequence[str]) -> Outcome:
    servers = workspace.saved.servers
    names = [name for name in names if name in servers and servers[name].enabled]
    if outcome.outcome != "saved" or workspace.is_remote or not names:
        return outcome
    one = action("probe", f"Probe {plain(names[0])}", "probe", name=names[0])
    offer = one if len(names) == 1 else action("probe", "Probe them", "probeAll", names=names)
    return replace(outcome, offers=(offer,))


def doubts_about(
    workspace: Workspace,
    name: str,
    entry: Table,
    program: str | None = None,
    stored: Collection[str] = (),
) -> list[Remark]:
    """What is wrong with an entry, or missing for it, as far as can be seen without starting it."""
    host, saved = workspace.checker.host, workspace.saved
    subject = lone_subject(name, entry, host, saved.installed)
    remarks = faults_in(subject)
    if not workspace.is_remote and not any(remark.kind == "obstacle" for remark in remarks):
        remarks += obstacles(subject, program, stored)
    if rule := saved.requirements.blocking(subject.server):
        place = saved.place(rule.file, rule.path)
        remarks.append(Remark("obstacle", f"Your administrator blocks it in {place}."))
    return remarks


def lines_about(name: str, remarks: Iterable[Remark]) -> list[str]:
    """Notes for a plan, the gravest first."""
    return [
        f"\n{plain(name)}{' will not start' * (remark.kind == 'obstacle')}: {remark.text}"
        for remark in by_gravity(remarks)
    ]


def by_gravity(remarks: Iterable[Remark]) -> list[Remark]:
    return sorted(dict.fromkeys(remarks), key=lambda r: get_args(RemarkKind).index(r.kind))


def _file_named_by(text: str, provenance: Provenance) -> str:
    """Someone who is asked for a server may answer with the path of a client's file."""
    path = text.strip().strip("\"'")
    is_config = path.endswith((".json", ".jsonc", ".toml", ".yaml", ".yml")) and "\0" not in path
    full = os.path.join(provenance.cwd, os.path.expanduser(path)) if is_config else ""
    return path if os.path.isfile(full) else ""


def _variant(group: list[Candidate], wanted: str) -> Candidate:
    if not wanted:
        return next((candidate for candidate in group if not candidate.flaw), group[0])
    for candidate in group:
        if candidate.variant == wanted:
            return candidate
    offered = listed([plain(candidate.variant) for candidate in group if candidate.variant])
    but = f", only {offered}" if offered else ""
    raise Refusal("invalid", f"{plain(group[0].name)} has no variant {plain(wanted)}{but}.")


def _named(
    candidate: Candidate, snapshot: Snapshot, used: set[str], params: IntakeParams
) -> Candidate:
    if params.name:
        return replace(candidate, name=params.name, is_name_guessed=False)
    if not candidate.is_name_guessed:
        return validly_named(candidate, lambda name: _unclaimed(name, candidate, snapshot, used))
    name = free_name(candidate.name, used if params.overwrite else used | snapshot.servers.keys())
    return replace(candidate, name=name).noting("guess", "The text gives no name, so this is ours.")


def _planned(
    workspace: Workspace,
    snapshot: Snapshot,
    arrival: Arrival,
    provenance: Provenance,
    params: IntakeParams,
) -> Arrival:
    candidate, name = arrival.candidate, arrival.candidate.name
    scope: Scope = params.scope or "auto"
    if scope == "auto" and candidate.scope == "project" and snapshot.projects:
        scope = "project"
    try:
        is_shared = target_for(snapshot, scope, snapshot.servers.get(name)).kind == "project"
    except Refusal as refusal:
        if scope == params.scope:
            raise
        whose = "It is this project's server, unless you choose the scope `user`."
        raise Refusal(refusal.reason, f"{whose} {refusal.message}") from None
    if not candidate.is_literal and not workspace.is_remote:
        candidate = _anchored(candidate, provenance, is_shared)
    if is_shared:
        candidate = _with_secret_answers_stored(candidate, params)
    plan = plan_add(snapshot, {name: candidate.table}, scope, params.overwrite)
    saved = plan.promises[name]
    assert isinstance(saved, Defined)
    remarks = doubts_about(workspace, name, saved.entry, candidate.program, candidate.stores)
    candidate = replace(candidate, table=saved.entry, remarks=(*candidate.remarks, *remarks))
    question = consent_question(candidate) if candidate.needs_consent else None
    plan = replace(plan, stores=candidate.stores, question=question)
    return replace(arrival, candidate=candidate, plan=plan)


def _anchored(candidate: Candidate, provenance: Provenance, is_shared: bool) -> Candidate:
    """Codex starts a relative path from wherever it was started itself."""
    folder, table = provenance.start, candidate.table
    if not relative_to(table, folder):
        return candidate
    if is_shared and folder == provenance.cwd:
        # A full path would be wrong for every teammate.
        text = f"Its relative paths hold only when Codex is started in {plain(folder)}."
        return candidate.noting("warning", text)
    cwd = os.path.normpath(os.path.join(folder, table.get("cwd", "")))
    text = f"`cwd` is {plain(cwd)}, so that its relative paths hold wherever Codex is started."
    return replace(candidate, table=table | {"cwd": cwd}).noting("guess", text)


def _with_secret_answers_stored(candidate: Candidate, params: IntakeParams) -> Candidate:
    """A project file takes no secret, and one that the user has just typed must not be lost."""
    secrets = candidate.secret_answers(params.answers)
    table, stores = dict(candidate.table), dict(candidate.stores)
    for key in ("env", "http_headers"):
        for label, value in table.pop(key, {}).items():
            if not any(secret in value for secret in secrets):
                table.setdefault(key, {})[label] = value
            elif key == "env":
                stores[label], table["env_vars"] = value, [*table.get("env_vars", ()), label]
            else:
                stores[variable := variable_name(candidate.name, label)] = value
                table["env_http_headers"] = table.get("env_http_headers", {}) | {label: variable}
    return replace(candidate, table=table, stores=stores)


def _with_needs_checked(arrival: Arrival, params: IntakeParams) -> Arrival:
    missing = [plain(need.id) for need in arrival.candidate.unanswered(params.answers)]
    if arrival.refusal or not missing:
        return arrival
    refusal = Refusal("needsInput", f"It needs a value for {listed(missing)}.")
    return replace(arrival, plan=None, refusal=refusal)


def _joint_plan(coming: list[Arrival], remarks: Sequence[Remark]) -> Plan:
    plans = [arrival.plan for arrival in coming if arrival.plan]
    refusals = [(each.source_name, each.refusal) for each in coming if each.refusal]
    left_out = [f"\n{plain(name)}: Not imported. {refusal.message}" for name, refusal in refusals]
    if not plans:
        reasons = {refusal.reason for _, refusal in refusals}
        curable = (reason for reason in ("untrusted", "needsInput", "exists") if reason in reasons)
        reason = next(curable, min(reasons))
        is_plain = len(refusals) == 1 and not coming[0].candidate.flaw
        message = (
            refusals[0][1].message if is_plain else f"Nothing was imported.{''.join(left_out)}"
        )
        raise Refusal(reason, message)
    notes = [note for plan in plans for note in plan.notes]
    for arrival in coming:
        notes += lines_about(arrival.source_name, arrival.candidate.remarks) if arrival.plan else ()
    shared = [p for p in plans if any(edit.layer.kind == "project" for edit in p.edits)]
    if 0 < len(shared) < len(plans):
        names = listed([plain(name) for plan in shared for name in plan.promises])
        notes.insert(0, f"The project's file gets {names}.")
    notes += (*left_out, *(f"\n{remark.text}" for remark in remarks))
    return replace(joint_addition(plans), notes=notes)


def _unclaimed(name: str, candidate: Candidate, snapshot: Snapshot, used: set[str]) -> str:
    """A server that starts the same way is this one from an earlier import, and keeps its name."""
    others = {
        server.name
        for server in snapshot.servers.values()
        if server.name.startswith(name)
        if any(server.written.get(key) != candidate.table.get(key) for key in _LAUNCH_KEYS)
    }
    return free_name(name, used | others)
