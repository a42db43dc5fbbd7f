"""Tallies the history in a process of its own, where it cannot hold up a language server.

The standard input is a JSON list of selections of one home. The output is a line with each
percentage that has been read, and then a line with the list of tallies.
"""

import os
import sys
import time

import msgspec

from codex_mcp_ls.codex.rollouts.reading import HistoryReading
from codex_mcp_ls.codex.rollouts.tally import Selection, tally_of


def _send(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.buffer.flush()


def main() -> None:
    if sys.platform != "win32":
        os.nice(5)
    selections = msgspec.json.decode(sys.stdin.buffer.read(), type=list[Selection])
    reading = HistoryReading(selections[0].home)
    reading.finish(_send)
    _send([tally_of(reading, selection, time.time()) for selection in selections])


if __name__ == "__main__":
    main()
