"""What the measures share: our server, a typist, and a way to time works in turns."""

import itertools
import statistics
import sys
import time
from pathlib import Path

from tests.benchmark import inputs
from tests.benchmark.peers import LanguageServer
from tests.support.sandbox import COMMAND

FLOOR = (sys.executable, Path(__file__).with_name("floor.py"))
# As between two keystrokes of a fast typist. It also lets a process finish its trailing work.
PAUSE = 0.03
# Seconds for a new process to end its background work.
SETTLE = 2


def medians(*works, runs=31):
    """Milliseconds for each, taken in turns so that the machine's moods hit all alike.

    A work that needs untimed preparation returns the function to time.
    """
    times = [[] for _ in works]
    for _ in range(runs + 1):
        for work, samples in zip(works, times, strict=True):
            timed = work()
            time.sleep(PAUSE)
            began = time.perf_counter()
            timed()
            samples.append((time.perf_counter() - began) * 1000)
    return [statistics.median(samples[1:]) for samples in times]


def just(function, *arguments):
    """A work for `medians` that needs no preparation."""
    return lambda: lambda: function(*arguments)


def ours(box):
    return LanguageServer(box, *COMMAND, "serve")


def typist(server, checks=True):
    """Each keystroke respells the input's unknown key, and the diagnostics must name it anew."""
    index, line = next(pair for pair in enumerate(server.lines) if inputs.TYPO in pair[1])
    counter = itertools.count()

    def prepare():
        key = f"typo{next(counter)}x"
        change = server.line_change(index, line.replace(inputs.TYPO, key))
        return lambda: (
            server.notify("textDocument/didChange", change),
            server.diagnostics(key * checks),
        )

    return prepare
