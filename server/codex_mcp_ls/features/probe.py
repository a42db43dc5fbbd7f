"""Starting servers as Codex would, to see what happens."""

from collections.abc import Sequence

from msgspec import UNSET

from codex_mcp_ls.config.snapshot import Snapshot
from codex_mcp_ls.features.request import request
from codex_mcp_ls.protocol.params import NameParams, Params
from codex_mcp_ls.protocol.results import Attempt, ProbeReport
from codex_mcp_ls.redact.text import plain
from codex_mcp_ls.rows.text import count, some
from codex_mcp_ls.workspace.services import ProgressStep, Services


class ProbeParams(NameParams, kw_only=True):
    """An untrusted project's server is started only if `confirmed`."""

    confirmed: bool = False


class ProbeAllParams(Params, kw_only=True):
    """Without `names`, every enabled server, or every required one. Those of an untrusted project
    are among them only if `confirmed`."""

    names: tuple[str, ...] = ()
    required: bool = False
    confirmed: bool = False


class ProbeReports(Attempt):
    """`ok` is false if a server failed, if Codex would refuse the config, or if all that could be
    probed belongs to an untrusted project. `reason` is untrusted if such servers were left out."""

    ok: bool
    results: list[ProbeReport]

    def has_failed(self) -> bool:
        return not self.ok


@request("probe", ProbeParams, ProbeReport, progress=lambda p: f"Probing {p.name}")
async def probe(services: Services, params: ProbeParams) -> ProbeReport:
    """Starts a server as Codex would. An entry with unsaved changes is run with them."""
    return await services.prober.probe(params.name, params.confirmed, as_edited=True)


@request("probeAll", ProbeAllParams, ProbeReports, progress=lambda _: "Probing servers")
async def probe_all(services: Services, params: ProbeAllParams) -> ProbeReports:
    """Probes side by side, with progress."""

    def finished(report: ProbeReport, done: int, total: int) -> None:
        services.progress(ProgressStep(plain(report.name), 100 * done // total, report))

    workspace = services.workspace
    edited, if_trusted = workspace.as_edited(), workspace.as_edited(trust_all=True)
    names = params.names or _chosen(edited, params.required)
    untrusted = [n for n in _chosen(if_trusted, params.required) if n not in edited.servers]
    withheld = [] if params.names or params.confirmed else untrusted
    if params.confirmed and not params.names:
        names = (*names, *untrusted)
    results = await services.prober.probe_many(names, params.confirmed, finished, as_edited=True)
    message, is_ok = _summary(results), not any(result.failed for result in results)
    if not workspace.saved.loads:
        return ProbeReports(False, results, message=f"{message} {workspace.board.heading.message}")
    if withheld:
        left = f"Not probed, because the project is not trusted: {some(withheld)}."
        message = f"{message} {left}" if results else left
        return ProbeReports(is_ok and bool(results), results, message=message, reason="untrusted")
    if not results and if_trusted.problems:
        problem = if_trusted.describe(if_trusted.problems[0])
        message += f" The project is not trusted, and would not load: {problem}"
        return ProbeReports(False, results, message=message, reason="invalidConfig")
    return ProbeReports(is_ok, results, message=message)


def _chosen(snapshot: Snapshot, only_required: bool) -> tuple[str, ...]:
    servers = snapshot.servers.values()
    return tuple(s.name for s in servers if s.enabled and (s.required or not only_required))


def _summary(results: Sequence[ProbeReport]) -> str:
    if not results:
        return "There is nothing to probe."
    passed = sum(result.ok is True for result in results)
    sentences = [f"{passed} of {count(len(results), 'server')} started."]
    groups = {
        "Failed": [r.name for r in results if r.ok is False and r.reason is UNSET],
        "Not tried": [r.name for r in results if r.reason is not UNSET],
        "Unknown": [r.name for r in results if r.ok is None],
    }
    sentences += (f"{title}: {some(names)}." for title, names in groups.items() if names)
    return " ".join(sentences)
