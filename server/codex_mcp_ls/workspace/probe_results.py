"""What probes and Codex have told us about each definition: whether it starts, and its tools."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from codex_mcp_ls.config.context import Context
from codex_mcp_ls.config.inventory import Inventory, Tool
from codex_mcp_ls.config.servers import Server
from codex_mcp_ls.config.tools import hidden_by
from codex_mcp_ls.live.machine import Machine
from codex_mcp_ls.probe.last_probes import LastProbes
from codex_mcp_ls.probe.result import ProbeResult
from codex_mcp_ls.toml.document import Table

if TYPE_CHECKING:
    from codex_mcp_ls.rules.rule_inputs import Reports


class ProbeResults:
    """Joins the last probes, the thread's reports and the cache of tool lists. A result counts
    only for the exact definition that it was taken from."""

    def __init__(self, machine: Machine, context: Context, on_change: Callable[[], None]) -> None:
        self.probes: dict[str, tuple[Table, ProbeResult]] = {}
        self.probing: list[str] = []
        self._machine, self._cwd, self._on_change = machine, context.cwd, on_change
        self.last_probes = LastProbes(context)
        self._seen: dict[str, object] = {}
        self._changed: set[str] = set()
        self._filtered: set[str] = set()

    @contextlib.contextmanager
    def under_way(self, name: str) -> Iterator[None]:
        """While a probe runs, its row says so."""
        self.probing.append(name)
        self._on_change()
        try:
            yield
        finally:
            self.probing.remove(name)
            self._on_change()

    def record(self, server: Server, result: ProbeResult) -> None:
        self.probes[server.name] = server.definition, result
        self._changed.add(server.name)
        self._filtered.discard(server.name)
        self.last_probes.note(server, result)
        if result.is_filtered and _has_lists(server):
            self._filtered.add(server.name)
        elif result.ok:
            self.keep(server, result.inventory)
        self._on_change()

    def forget(self, server: Server) -> None:
        self.probes.pop(server.name, None)
        self.last_probes.note(server)
        self._changed.add(server.name)
        self._on_change()

    def keep(self, server: Server, inventory: Inventory) -> None:
        from codex_mcp_ls.probe.inventories import save_inventory

        save_inventory(server.settings, self._cwd, inventory)

    def keep_live(self, name: str) -> None:
        """A list that Codex has not filtered is worth having after Codex has gone."""
        server = self._machine.applied.get(name)
        if server and not _has_lists(server) and (live := self.live_inventory(server)):
            known = self.whole_inventory(server)
            merged = _completed(live, known)
            if not known or {*known.tools} != {*merged.tools}:
                self.keep(server, merged)
            if name not in self.last_probes.servers or self.last_probes.servers[name]:
                self.last_probes.note(server)

    def probe_of(self, server: Server) -> ProbeResult | None:
        definition, result = self.probes.get(server.name, (None, None))
        return result if result and definition == server.definition else None

    def last_probe_of(self, server: Server) -> ProbeResult | None:
        """This run's probe, else the failure of an earlier run's."""
        return self.probe_of(server) or self.last_probes.failure_of(server)

    def is_failing(self, server: Server) -> bool:
        """Whether the thread, or else the last probe, found that it gives no tools."""
        report, probe = self._machine.report_on(server), self.last_probe_of(server)
        if report and report.runtime_status in ("connected", "failed", "authenticationRequired"):
            return report.runtime_status != "connected"
        return probe is not None and (probe.ok is False or probe.cause == "needs-login")

    def take_changed(self) -> set[str]:
        """The names on which something new has been reported since the last call."""
        reports, seen = self._machine.reports, self._seen
        changed = {name for name in {*reports, *seen} if reports.get(name) is not seen.get(name)}
        changed, self._changed, self._seen = changed | self._changed, set(), dict(reports)
        return changed

    def whole_inventory(self, server: Server) -> Inventory | None:
        """The last list of all the server's tools, with nothing started."""
        if (probe := self.probe_of(server)) and probe.ok and server.name not in self._filtered:
            return probe.inventory
        if server.problems:
            return None
        from codex_mcp_ls.probe.inventories import load_inventory

        return load_inventory(server.settings, self._cwd)

    def live_inventory(self, server: Server) -> Inventory | None:
        report = self._machine.report_on(server)
        is_known = report and report.runtime_status == "connected" and report.lists_tools
        return report.inventory if report and is_known else None

    def inventory(self, server: Server) -> Inventory | None:
        """The best that is known. Codex does not report the tools that it hides."""
        whole, live = self.whole_inventory(server), self.live_inventory(server)
        if live is None and server.name in self._filtered and (probe := self.probe_of(server)):
            live = probe.inventory
        if live is None:
            return whole
        denied = (Tool(name) for name in server.settings.get("disabled_tools", ()))
        known = whole.tools if whole else denied
        hidden = {tool.name: tool for tool in known if hidden_by(server.settings, tool.name)}
        merged = _completed(live, whole)
        tools = hidden | {tool.name: tool for tool in merged.tools}
        return replace(merged, tools=tuple(tools[name] for name in sorted(tools)))

    def reports_on(self, server: Server) -> Reports:
        from codex_mcp_ls.rules.rule_inputs import Reports

        report, whole, live = self._machine.report_on(server), None, None
        if any(switch is not None for switch in server.switches[1:]):
            whole, applied = self.whole_inventory(server), self._machine.applied.get(server.name)
            if applied and applied.switches == server.switches:
                live = self.live_inventory(server)
        # Looking into the cache for every server would slow the first check of a large file.
        was_listed = report is not None or server.name in self.last_probes.servers
        inventory = self.inventory(server) if was_listed and not self.is_failing(server) else None
        return Reports(
            report.runtime_status if report else None,
            report.error if report else None,
            self.probe_of(server),
            tuple(tool.name for tool in whole.tools) if whole else None,
            tuple(tool.name for tool in live.tools) if live else None,
            inventory,
        )


def _completed(live: Inventory, probed: Inventory | None) -> Inventory:
    """Codex's report, with what only a probe finds out: prompts, instructions, time, and what
    became of a tool in a trial turn."""
    if probed is None:
        return live
    judged = {replace(tool, schema_fault=None): tool for tool in probed.tools}
    tools = tuple(judged.get(replace(tool, schema_fault=None), tool) for tool in live.tools)
    lists = live if live.resources is not None else probed
    return replace(probed, tools=tools, resources=lists.resources, templates=lists.templates)


def _has_lists(server: Server) -> bool:
    return "enabled_tools" in server.settings or bool(server.settings.get("disabled_tools"))
