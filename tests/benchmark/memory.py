"""Memory and idle CPU time. These read /proc, so they need Linux."""

import time
from pathlib import Path

from tests.benchmark import inputs
from tests.benchmark.peers import LanguageServer
from tests.benchmark.timing import FLOOR, SETTLE, ours, typist


def memory(box, _):
    text = inputs.config(200, with_typo=True)
    box.write(box.config, text)
    with ours(box) as server, LanguageServer(box, *FLOOR) as floor:
        for process in (server, floor):
            process.open(text)
            process.diagnostics()
        time.sleep(SETTLE)
        yield (
            f"Memory in MB (floor {_megabytes(floor):.0f}), 200",
            _megabytes(server),
            "the goal",
            60,
            1,
        )
        keystroke, sizes = typist(server), []
        for edits in (1000, 10_000):
            for _ in range(edits):
                keystroke()()
            sizes.append(_megabytes(server))
        yield "Memory in MB, after 10,000 more edits", sizes[1], "before them", sizes[0], 1.02
        time.sleep(SETTLE)
        before = _cpu_seconds(server)
        time.sleep(20)
        yield "Idle CPU in %", (_cpu_seconds(server) - before) * 100 / 20, "the goal", 0.5, 1


def _megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def _cpu_seconds(server):
    tasks = Path(f"/proc/{server.process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
