"""Agrees on a reload among the state machines of all the folders that follow one Codex."""

from collections.abc import Sequence

from codex_mcp_ls.live.machine import Machine
from codex_mcp_ls.live.reload_queue import Reload


def take_reload(machines: Sequence[Machine]) -> dict[Machine, Reload]:
    """Begin a reload, if one is due.

    It reaches every thread, so the machines of one Codex share it, and any of them can object.
    """
    if any(m.reloading for m in machines) or not any(m.is_reload_due for m in machines):
        return {}
    # Of a folder without a thread Codex loads only the user's file, which the others see too.
    watching = [machine for machine in machines if machine.thread_id] or machines
    new = (machine.saved[name] for machine in watching for name in machine.new_definitions())
    if not all(any(machine.has_approved(server) for machine in machines) for server in new):
        # It would also start a definition that may be half typed.
        for machine in machines:
            machine.decline_reload()
        return {}
    return {machine: machine.begin_reload() for machine in machines if machine.attached}
